function(structure_test name)
    add_test(NAME structure_${name} COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(structure_${name} PROPERTIES LABELS build)
endfunction()

weir_layer_objects(objects bindings core async graph pipeline)
file(GENERATE OUTPUT objects-$<CONFIG>.txt CONTENT "$<JOIN:${objects},\n>\n")
structure_test(circles python3 -B circles.py ${CMAKE_CURRENT_BINARY_DIR}/objects-$<CONFIG>.txt)

structure_test(includes ${CMAKE_COMMAND} "-DROOT=${PROJECT_SOURCE_DIR}" "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/includes"
    -P includes.cmake)

if(WEIR_ASSERTIONS)
    weir_suite(assertions assertions_test.c)
else()
    structure_test(never_aborts ${CMAKE_COMMAND} "-DNM=${CMAKE_NM}"
        "-DLIBRARIES=$<TARGET_FILE:weir-shared>;$<TARGET_FILE:weir-pipeline-shared>" -P never_aborts.cmake)
endif()
