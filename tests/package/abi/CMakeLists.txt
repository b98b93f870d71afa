find_program(WEIR_PYTHON python3)

function(abi_test name script)
    if(WEIR_PYTHON)
        add_test(NAME abi_${name}
            COMMAND ${WEIR_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} --clang ${WEIR_CLANG} ${ARGN})
    else()
        add_test(NAME abi_${name} COMMAND sh -c "echo 'skipped: there is no python3'; exit 77")
    endif()
    set_tests_properties(abi_${name} PROPERTIES LABELS build SKIP_RETURN_CODE 77)
endfunction()

abi_test(exports abi.py exports
    $<TARGET_FILE:weir-shared> $<TARGET_FILE:weir-core-shared> $<TARGET_FILE:weir-pipeline-shared>)
abi_test(api abi.py api)
abi_test(rules rules_test.py)
