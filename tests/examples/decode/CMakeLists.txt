if(NOT TARGET decode)
    return()
endif()

weir_suite(decoding logit_test.c loop_test.c program.c reference.c tiny.c ../../support/child.c)
target_link_libraries(test_decoding PRIVATE weir::pipeline PkgConfig::WEIR_JANSSON)
add_dependencies(test_decoding decode)

add_test(NAME decode_text COMMAND ${PROJECT_SOURCE_DIR}/tests/examples/serve/deploy/with-python tokenizers
    ${CMAKE_CURRENT_SOURCE_DIR}/text_test.py ${PROJECT_BINARY_DIR})
set_tests_properties(decode_text PROPERTIES LABELS build SKIP_RETURN_CODE 77)
