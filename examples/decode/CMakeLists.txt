add_executable(decode
    checkpoint.c config.c files.c generate.c interrupt.c main.c model.c options.c step.c summary.c)
weir_own_target(decode)
weir_add_kernels(decode NAME decode_kernels SOURCES attention_kernels.c matvec_kernels.c token_kernels.c
    TARGETS sm_80)
weir_add_kernels(decode NAME random_kernels SOURCES random_kernels.c)
target_link_libraries(decode PRIVATE weir::pipeline weir_internal PkgConfig::WEIR_JANSSON m)

foreach(file qwen3-4b.json tiny.json)
    configure_file(${file} ${PROJECT_BINARY_DIR}/share/decode/${file} COPYONLY)
endforeach()

if(WEIR_BUILD_TESTS)
    # The path is relative so that it holds in a bundle too.
    add_test(NAME decode WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
        COMMAND decode --random share/decode/tiny.json --prompt "1 2 3" --prompt 4 --max-tokens 4)
endif()
