add_executable(image_server connection.c filter.c main.c pgm.c)
weir_own_target(image_server)
weir_add_kernels(image_server NAME outline SOURCES kernels.c)
target_link_libraries(image_server PRIVATE weir::weir PkgConfig::WEIR_LIBUV)

if(WEIR_BUILD_TESTS)
    add_test(NAME image_server COMMAND image_server --help)
endif()
