add_executable(weir-load connections.c main.c messages.c recorded.c tagged.c)
weir_own_target(weir-load)
target_compile_options(weir-load PRIVATE -ftree-vectorize)
target_link_libraries(weir-load PRIVATE PkgConfig::WEIR_JANSSON Threads::Threads m)
add_test(NAME load_help COMMAND weir-load --help)

# A script that needs a Python module, and takes the build folder.
function(deploy_test name module script)
    add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-python ${module}
        ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${PROJECT_BINARY_DIR} ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS build SKIP_RETURN_CODE 77)
endfunction()

deploy_test(load numpy load_test.py)
if(TARGET weir-serve)
    deploy_test(tritonclient tritonclient triton_test.py)
    deploy_test(nginx numpy nginx_test.py)
    deploy_test(million_small numpy million.py --width 16 --requests 20000)
else()
    add_test(NAME deploy COMMAND sh -c "echo 'skipped: this build has no weir-serve'; exit 77")
    set_tests_properties(deploy PROPERTIES LABELS build SKIP_RETURN_CODE 77)
endif()
