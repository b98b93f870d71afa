# Fails if one of LIBRARIES could end the process.
foreach(library IN LISTS LIBRARIES)
    execute_process(COMMAND ${NM} --dynamic --undefined-only ${library}
        OUTPUT_VARIABLE imports COMMAND_ERROR_IS_FATAL ANY)
    if(NOT imports MATCHES " U free[@\n]")
        message(SEND_ERROR "These cannot be the imports of ${library}:\n${imports}")
    elseif(imports MATCHES " U (abort|__assert_fail|exit|_exit)[@\n]")
        message(SEND_ERROR "${library} calls ${CMAKE_MATCH_1}")
    endif()
endforeach()
