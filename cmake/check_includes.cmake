# cmake -DROOT=folder -DPARTS=list -P check_includes.cmake
#
# PARTS has the folder of each part, the lowest first. This fails if a source in their layers is in no part, or
# includes an internal header that it may not.
cmake_minimum_required(VERSION 3.25)

set(seam async/runtime/extension.h)

# The index of the innermost part that holds a file, or -1.
function(part_of result path)
    set(index -1)
    while(index EQUAL -1 AND path)
        cmake_path(GET path PARENT_PATH path)
        list(FIND PARTS "${path}" index)
    endwhile()
    set(${result} ${index} PARENT_SCOPE)
endfunction()

# Why `source`, in the part with the index `own`, may not include `header`; or nothing.
function(objection result source own header)
    set(why "")
    if(header MATCHES "^/|(^|/)[.][.]?/")
        set(why "name a header by its path from the root")
    elseif(EXISTS "${ROOT}/${header}")
        part_of(theirs "${header}")
        if(theirs EQUAL -1 OR theirs GREATER own)
            set(why "that is not in this part or an earlier one")
        elseif(source MATCHES "^graph/pipeline/" AND NOT header MATCHES "^(graph/pipeline|core/base)/")
            set(why "the pipeline library has only the public API and core/base/")
        elseif(source MATCHES "^graph/" AND header MATCHES "^async/" AND NOT header STREQUAL seam)
            set(why "graph/ reaches async/ only through ${seam}")
        endif()
    endif()
    set(${result} "${why}" PARENT_SCOPE)
endfunction()

list(TRANSFORM PARTS REPLACE "/.*" "" OUTPUT_VARIABLE layers)
list(REMOVE_DUPLICATES layers)
foreach(layer IN LISTS layers)
    file(GLOB_RECURSE sources RELATIVE "${ROOT}" "${ROOT}/${layer}/*.[ch]")
    foreach(source IN LISTS sources)
        part_of(own "${source}")
        if(source MATCHES "/include/weir/")
            set(own -1) # a public header may include no internal one
        elseif(own EQUAL -1)
            message(SEND_ERROR "${source} is in no part")
        endif()
        file(STRINGS "${ROOT}/${source}" lines REGEX "^[ \t]*#[ \t]*include[ \t]*[\"<]")
        foreach(line IN LISTS lines)
            if(line MATCHES "include[ \t]*[\"<]([^\">]+)")
                set(header "${CMAKE_MATCH_1}")
                objection(why "${source}" ${own} "${header}")
                if(why)
                    message(SEND_ERROR "${source} may not include ${header}: ${why}")
                endif()
            endif()
        endforeach()
    endforeach()
endforeach()
