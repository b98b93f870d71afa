# The libraries are made of layers, and each layer of parts. A part is a folder and an object library, and may use
# only the parts that were declared before it.

# What code needs in order to include internal headers. They are named by their path from the root.
add_library(weir_internal INTERFACE)
target_include_directories(weir_internal INTERFACE ${PROJECT_SOURCE_DIR})
# A parent project's folders come first among the -I options, and may have headers of the same paths.
target_compile_options(weir_internal INTERFACE -iquote${PROJECT_SOURCE_DIR})
target_compile_definitions(weir_internal INTERFACE $<$<BOOL:${WEIR_ASSERTIONS}>:WEIR_ASSERTIONS>)

# Starts the layer of the present folder, which stands ON another and whose parts LINK these libraries.
# weir_NAME_api carries its public headers and those of the layers below.
function(weir_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "ON" "LINK")
    add_library(weir_${name}_api INTERFACE)
    target_include_directories(weir_${name}_api INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
    if(arg_ON)
        target_link_libraries(weir_${name}_api INTERFACE weir_${arg_ON}_api)
    endif()
    set(weir_present_layer ${name} PARENT_SCOPE)
    set(weir_layer_libraries weir_${name}_api weir_internal ${arg_LINK} PARENT_SCOPE)
endfunction()

# A part's object files. Those of checked kernels come ready made, as its interface's sources.
function(_weir_objects_of_part result part)
    set(${result} $<TARGET_OBJECTS:${part}> $<TARGET_PROPERTY:${part},INTERFACE_SOURCES> PARENT_SCOPE)
endfunction()

# Adds the layer's next part, from sources that are named from its folder. The part in core/base is the target
# weir_core_base. A part of headers alone has no target.
function(weir_part folder)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    string(REGEX REPLACE "/$" "" path ${path})
    set_property(GLOBAL APPEND PROPERTY WEIR_PART_FOLDERS ${path})
    if(NOT ARGN)
        return()
    endif()
    string(REPLACE / _ target weir_${path})
    list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE sources)
    add_library(${target} OBJECT ${sources})
    weir_own_target(${target})
    # A public function is exported only if its definition has seen its header.
    set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -Wmissing-prototypes)
    set_target_properties(${target} PROPERTIES
        POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden EXCLUDE_FROM_ALL ${weir_on_demand})
    target_link_libraries(${target} PUBLIC ${weir_layer_libraries})
    set_property(GLOBAL APPEND PROPERTY WEIR_PART_TARGETS ${target})
    _weir_objects_of_part(objects ${target})
    set_property(GLOBAL APPEND PROPERTY WEIR_OBJECTS_OF_${weir_present_layer} ${objects})
endfunction()

# The object files of the layers that follow `result`.
function(weir_layer_objects result)
    set(all "")
    foreach(layer IN LISTS ARGN)
        get_property(objects GLOBAL PROPERTY WEIR_OBJECTS_OF_${layer})
        list(APPEND all ${objects})
    endforeach()
    set(${result} ${all} PARENT_SCOPE)
endfunction()

# Fails the build if a part calls a later one. Each is linked with only those before it, where such a call is an
# undefined symbol.
function(weir_check_calls)
    if(NOT weir_no_undefined)
        return()
    endif()
    get_property(parts GLOBAL PROPERTY WEIR_PART_TARGETS)
    set(objects "")
    foreach(part IN LISTS parts)
        _weir_objects_of_part(own_objects ${part})
        list(APPEND objects ${own_objects})
        set(check ${part}_calls_no_later_part)
        add_library(${check} MODULE ${objects})
        set_target_properties(${check} PROPERTIES LINKER_LANGUAGE C LIBRARY_OUTPUT_DIRECTORY part_checks)
        target_link_libraries(${check} PRIVATE
            PkgConfig::WEIR_LIBUV PkgConfig::WEIR_JANSSON ${weir_protobuf} Threads::Threads ${CMAKE_DL_LIBS} m)
        target_link_options(${check} PRIVATE ${weir_no_undefined} LINKER:--strip-debug)
    endforeach()
endfunction()

# Fails the build if a part includes a header that it may not. That comes before any part is compiled, because the
# compiler's own message would not say why.
function(weir_check_includes)
    get_property(folders GLOBAL PROPERTY WEIR_PART_FOLDERS)
    get_property(parts GLOBAL PROPERTY WEIR_PART_TARGETS)
    list(TRANSFORM folders REPLACE "/.*" "/*.[ch]" OUTPUT_VARIABLE patterns)
    list(REMOVE_DUPLICATES patterns)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
    set(script ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake)
    add_custom_command(OUTPUT includes.checked
        COMMAND ${CMAKE_COMMAND} "-DROOT=${PROJECT_SOURCE_DIR}" "-DPARTS=${folders}" -P ${script}
        COMMAND ${CMAKE_COMMAND} -E touch includes.checked
        DEPENDS ${sources} ${script}
        COMMENT "Checking the parts' includes"
        VERBATIM)
    add_custom_target(weir_includes_no_later_part DEPENDS includes.checked)
    foreach(part IN LISTS parts)
        add_dependencies(${part} weir_includes_no_later_part)
    endforeach()
endfunction()
