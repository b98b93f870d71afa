# Each example is one file and its kernels, and checks its own results.
function(add_example name library module kernels)
    add_executable(${name} ${name}.c)
    weir_own_target(${name})
    weir_add_kernels(${name} NAME ${module} SOURCES ${kernels})
    target_link_libraries(${name} PRIVATE ${library})
    if(WEIR_BUILD_TESTS)
        add_test(NAME ${name} COMMAND ${name})
        set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
    endif()
endfunction()

foreach(file classifier.json classifier.safetensors)
    configure_file(pipelines/${file} ${PROJECT_BINARY_DIR}/share/pipelines/${file} COPYONLY)
endforeach()

add_subdirectory(basics)
add_subdirectory(kernels)
add_subdirectory(decode)
