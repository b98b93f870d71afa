function(add_bindings_test_program name)
    add_executable(test_${name} ${ARGN})
    weir_own_target(test_${name})
    target_link_libraries(test_${name} PRIVATE weir_bindings)
endfunction()

add_subdirectory(driver)
add_subdirectory(cuda)
add_subdirectory(device)
