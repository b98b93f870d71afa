# cmake -DBUILD=folder -DBUNDLE=folder -P collect.cmake
#
# Copies the program of each test that is not labelled "build" into a bundle, and writes the list that
# run-tests reads. Programs called test_* go to libexec/; the rest are also run by hand, and go to bin/.
# Scripts stay in share/, which the bundle takes whole.
cmake_minimum_required(VERSION 3.25)

set(default_timeout 300)

# The elements of a JSON array as a list, which is empty if the path leads nowhere.
function(json_list result json)
    set(elements "")
    string(JSON count ERROR_VARIABLE missing LENGTH "${json}" ${ARGN})
    if(NOT missing AND count GREATER 0)
        math(EXPR last "${count} - 1")
        foreach(index RANGE ${last})
            string(JSON element GET "${json}" ${ARGN} ${index})
            string(REPLACE ";" "\\;" element "${element}")
            list(APPEND elements "${element}")
        endforeach()
    endif()
    set(${result} "${elements}" PARENT_SCOPE)
endfunction()

function(collect test)
    string(JSON name GET "${test}" name)
    json_list(arguments "${test}" command)
    list(POP_FRONT arguments program)
    cmake_path(IS_PREFIX BUILD "${program}" built_here)
    if(NOT built_here)
        message(NOTICE "The bundle leaves out ${name}, which does not run a program of this build.")
        return()
    endif()

    set(timeout ${default_timeout})
    set(environment "")
    json_list(properties "${test}" properties)
    foreach(property IN LISTS properties)
        string(JSON key GET "${property}" name)
        if(key STREQUAL "TIMEOUT")
            string(JSON timeout GET "${property}" value)
        elseif(key STREQUAL "ENVIRONMENT")
            json_list(environment "${property}" value)
        elseif(key MATCHES "^(WILL_FAIL|(PASS|FAIL)_REGULAR_EXPRESSION)$")
            message(FATAL_ERROR "run-tests judges by exit status, but ${name} has ${key}. Label it \"build\".")
        endif()
    endforeach()

    cmake_path(GET program FILENAME file)
    set(folder bin)
    if(program STREQUAL "${BUILD}/share/${file}")
        set(folder share)
    elseif(file MATCHES "^test_")
        set(folder libexec)
    endif()
    file(COPY "${program}" DESTINATION "${BUNDLE}/${folder}")

    set(line suite)
    foreach(word IN LISTS name timeout environment ITEMS "./${folder}/${file}" ${arguments})
        string(REPLACE "'" "'\\''" word "${word}")
        string(APPEND line " '${word}'")
    endforeach()
    file(APPEND "${BUNDLE}/suites" "${line}\n")
endfunction()

execute_process(COMMAND ${CMAKE_CTEST_COMMAND} --show-only=json-v1 --label-exclude "^build$"
    WORKING_DIRECTORY "${BUILD}" OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
file(WRITE "${BUNDLE}/suites" "# suite NAME TIMEOUT [VARIABLE=VALUE...] PROGRAM [ARGUMENT...]\n")
json_list(tests "${listing}" tests)
foreach(test IN LISTS tests)
    collect("${test}")
endforeach()
