weir_layer_objects(bindings_objects bindings)

function(add_bindings_test_program name)
    add_executable(test_${name} ${ARGN} ${bindings_objects})
    weir_own_target(test_${name})
    target_link_libraries(test_${name} PRIVATE weir_bindings_api weir_internal Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

add_subdirectory(driver)
add_subdirectory(device)
add_subdirectory(cuda)
add_subdirectory(cpu)
