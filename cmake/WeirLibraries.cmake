# Each library is made twice from one set of objects: NAME is static, and NAME-shared is shared.

# The API only grows, so this never changes.
set(weir_soversion 0)

# What weir::weir and its kin stand for in this build. The tests reach internal symbols, and so need static ones.
if(PROJECT_IS_TOP_LEVEL OR WEIR_BUILD_TESTS OR WEIR_STATIC OR (NOT DEFINED WEIR_STATIC AND NOT BUILD_SHARED_LIBS))
    set(weir_alias_suffix "")
else()
    set(weir_alias_suffix -shared)
endif()

# A function keeps the symbol version that exports.txt gives it. Whatever else has WEIR_API gets the present one.
# The internal functions that libweir-pipeline calls get a version that names the release, so that the loader refuses
# a pair of libraries from different releases.
function(_weir_write_version_script path layers serves_pipeline)
    set(list_file ${PROJECT_SOURCE_DIR}/cmake/exports.txt)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list_file})
    string(REGEX MATCH "^[0-9]+[.][0-9]+" present ${PROJECT_VERSION})
    list(JOIN layers | any_layer)
    file(STRINGS ${list_file} exports REGEX "^(${any_layer}) ")

    set(versions ${exports})
    list(TRANSFORM versions REPLACE "^.* WEIR_" "")
    list(REMOVE_DUPLICATES versions)
    list(REMOVE_ITEM versions ${present})
    set(script "")
    foreach(version IN LISTS versions)
        set(names ${exports})
        list(FILTER names INCLUDE REGEX " WEIR_${version}$")
        list(TRANSFORM names REPLACE "^[^ ]+ ([^ ]+) .*" "    \\1")
        list(JOIN names ";\n" names)
        string(APPEND script "WEIR_${version} {\n  global:\n${names};\n};\n")
    endforeach()
    if(serves_pipeline)
        string(APPEND script "WEIR_PRIVATE_${PROJECT_VERSION} {\n  global: weir__*;\n};\n")
    endif()
    file(CONFIGURE OUTPUT ${path} CONTENT "${script}WEIR_${present} {\n  global: weir_[a-z]*;\n  local: *;\n};\n")
endfunction()

# Makes both forms of a library from LAYERS, the topmost first. Their users see the name weir::AS and the layers'
# public headers. PUBLIC and PRIVATE are what they link.
function(weir_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "SERVES_PIPELINE" "AS" "LAYERS;PUBLIC;PRIVATE")
    weir_layer_objects(objects ${arg_LAYERS})
    add_library(${name} STATIC ${objects})
    add_library(${name}-shared SHARED ${objects})
    list(GET arg_LAYERS 0 top)
    foreach(target ${name} ${name}-shared)
        set_target_properties(${target} PROPERTIES
            OUTPUT_NAME ${name} EXPORT_NAME ${arg_AS} LINKER_LANGUAGE C EXCLUDE_FROM_ALL ${weir_on_demand}
            DEBUG_POSTFIX "" # libweir-core and the pkg-config files name the libraries
            # CMake refuses a program that has both forms, and so two copies of weir's state.
            COMPATIBLE_INTERFACE_STRING WEIR_LINKAGE INTERFACE_WEIR_LINKAGE static)
        target_link_libraries(${target} PUBLIC $<BUILD_INTERFACE:weir_${top}_api> ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
    endforeach()
    add_library(weir::${arg_AS} ALIAS ${name}${weir_alias_suffix})

    set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
    _weir_write_version_script(${script} "${arg_LAYERS}" ${arg_SERVES_PIPELINE})
    set_target_properties(${name}-shared PROPERTIES
        VERSION ${PROJECT_VERSION} SOVERSION ${weir_soversion} INTERFACE_WEIR_LINKAGE shared LINK_DEPENDS ${script})
    set_property(TARGET ${name}-shared APPEND PROPERTY INSTALL_RPATH $ORIGIN)
    # nodelete: weir's threads and thread-local destructors can outlive a dlclose().
    target_link_options(${name}-shared PRIVATE
        "SHELL:-Xlinker \"--version-script=${script}\"" LINKER:-z,nodelete ${weir_no_undefined})
endfunction()
