add_executable(weir-command
    allocate.c arguments.c bench.c check.c doctor.c dot.c inputs.c interrupts.c main.c progress.c run.c shapes.c
    sizes.c staged_files.c)
weir_own_target(weir-command)
weir_add_kernels(weir-command NAME probe SOURCES doctor_kernels.c)
set_target_properties(weir-command PROPERTIES OUTPUT_NAME weir)
target_link_libraries(weir-command PRIVATE weir-pipeline weir_internal PkgConfig::WEIR_JANSSON)

if(WEIR_BUILD_TESTS)
    add_test(NAME weir-doctor COMMAND weir-command doctor)
endif()
