# How weir's own targets are built. Nothing here reaches a project that uses weir.

# A parent project builds only what it links.
set(weir_on_demand ON)
if(PROJECT_IS_TOP_LEVEL OR WEIR_INSTALL)
    set(weir_on_demand OFF)
endif()

# Makes an undefined symbol an error in a shared object. Not with sanitizers, whose runtimes clang leaves for the
# program to bring, nor under a parent, which may have asked for them in other ways.
set(weir_no_undefined "")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_C_FLAGS MATCHES -fsanitize)
    set(weir_no_undefined LINKER:-z,defs)
endif()

function(weir_own_target target)
    set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF UNITY_BUILD OFF)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla
        $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>
        $<$<COMPILE_LANG_AND_ID:C,GNU>:-Wjump-misses-init>
        -fno-fast-math) # a parent's -ffast-math would drop the checks for NaN
    if(WEIR_WERROR)
        target_compile_options(${target} PRIVATE -Werror)
    elseif(NOT weir_IS_TOP_LEVEL)
        # A parent may ask for warnings that weir is not written to avoid.
        target_compile_options(${target} PRIVATE -Wno-error)
        set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR OFF)
    endif()
endfunction()

# A layer is an object library. It sees its own headers and those of the layer that it stands ON, and so
# cannot include a later one. weir_NAME_api carries its public headers alone.
function(weir_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "ON" "SOURCES")
    add_library(weir_${name}_api INTERFACE)
    target_include_directories(weir_${name}_api INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)

    add_library(weir_${name} OBJECT ${arg_SOURCES})
    weir_own_target(weir_${name})
    set_target_properties(weir_${name} PROPERTIES
        POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden EXCLUDE_FROM_ALL ${weir_on_demand})
    target_include_directories(weir_${name} PUBLIC ${PROJECT_SOURCE_DIR})
    target_link_libraries(weir_${name} PUBLIC weir_${name}_api)
    if(arg_ON)
        target_link_libraries(weir_${name}_api INTERFACE weir_${arg_ON}_api)
        target_link_libraries(weir_${name} PUBLIC weir_${arg_ON})
    endif()
endfunction()

# Closes the two ways around the include paths, for these layers, the lowest first. Each is linked with only those
# below it, so a call to a later one is an undefined symbol. And no #include may name a path that leaves its folder.
function(weir_check_layers)
    set(objects "")
    foreach(layer IN LISTS ARGN)
        list(APPEND objects $<TARGET_OBJECTS:weir_${layer}>)
        set(check weir_${layer}_calls_no_later_layer)
        add_library(${check} MODULE ${objects})
        set_target_properties(${check} PROPERTIES LINKER_LANGUAGE C LIBRARY_OUTPUT_DIRECTORY layer_checks)
        target_link_libraries(${check} PRIVATE
            PkgConfig::WEIR_LIBUV PkgConfig::WEIR_JANSSON Threads::Threads ${CMAKE_DL_LIBS})
        target_link_options(${check} PRIVATE ${weir_no_undefined} LINKER:--strip-debug)
    endforeach()

    # A new #include changes an object, and so a library.
    set(script ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake)
    add_custom_command(OUTPUT includes.checked
        COMMAND ${CMAKE_COMMAND} "-DROOT=${PROJECT_SOURCE_DIR}" "-DFOLDERS=${ARGN}" -P ${script}
        COMMAND ${CMAKE_COMMAND} -E touch includes.checked
        DEPENDS weir weir-pipeline ${script}
        COMMENT "Checking the layers' includes"
        VERBATIM)
    add_custom_target(weir_includes_stay_in_layer ALL DEPENDS includes.checked)
endfunction()
