cmake_minimum_required(VERSION 3.25)

file(STRINGS core/include/weir/version.h weir_version REGEX "^#define WEIR_VERSION_")
string(REGEX MATCHALL "[0-9]+" weir_version "${weir_version}")
list(JOIN weir_version . weir_version)

# project(VERSION) would also give weir's version to a parent that has none.
project(weir LANGUAGES C)
set(PROJECT_VERSION ${weir_version})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS core/include/weir/version.h)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
include(cmake/WeirDependencies.cmake)
weir_find_dependencies(REQUIRED)

find_program(WEIR_PROTOC_C protoc-c DOC "protobuf-c's compiler")
set(WEIR_ONNX OFF)
if(WEIR_PROTOBUF_C_FOUND AND WEIR_PROTOC_C)
    set(WEIR_ONNX ON)
    set(weir_protobuf PkgConfig::WEIR_PROTOBUF_C)
else()
    message(STATUS "The ONNX reader is left out: it needs libprotobuf-c-dev and protobuf-c-compiler")
endif()

set(tests_by_default OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED WEIR_BUILD_TESTS)
    pkg_check_modules(CHECK QUIET check)
    if(CHECK_FOUND)
        set(tests_by_default ON)
    else()
        message(STATUS "The tests are left out: they need Check, and then -DWEIR_BUILD_TESTS=ON")
    endif()
endif()

option(WEIR_BUILD_TESTS "Build the tests and the benchmark" ${tests_by_default})
option(WEIR_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_BUILD_PROGRAMS "Build weir and weir-serve" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_INSTALL "Give weir install rules" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_WERROR "Treat warnings in weir's own code as errors" OFF)
option(WEIR_ASSERTIONS "Check weir's own invariants, and abort if one is broken" OFF)

if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
    endif()
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

include(cmake/WeirTargets.cmake)
include(cmake/WeirLayers.cmake)
include(cmake/WeirLibraries.cmake)
add_subdirectory(cmake)
if(NOT PROJECT_IS_TOP_LEVEL)
    set(WEIR_CHECK_KERNELS OFF) # a parent's setting is for its own kernels
endif()
add_subdirectory(bindings)
add_subdirectory(core)
add_subdirectory(async)
add_subdirectory(graph)

# weir::weir is the whole library. weir::core is its first two layers, for programs without libuv.
weir_library(weir AS weir LAYERS graph async core bindings SERVES_PIPELINE
    PUBLIC PkgConfig::WEIR_LIBUV PRIVATE PkgConfig::WEIR_JANSSON Threads::Threads ${CMAKE_DL_LIBS})
weir_library(weir-core AS core LAYERS core bindings PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# A process that has both must have one copy of core's state. So the loader looks for libweir wherever it loads
# libweir-core, and prefers libweir's definitions if it is there.
target_link_options(weir-core-shared PRIVATE LINKER:--auxiliary=libweir.so.${weir_soversion})
add_subdirectory(graph/pipeline)

if(PROJECT_IS_TOP_LEVEL)
    weir_check_calls()
    weir_check_includes()
endif()

if(WEIR_BUILD_TESTS)
    enable_testing()
endif()

if(WEIR_BUILD_PROGRAMS)
    add_subdirectory(examples/weir)
    add_subdirectory(examples/serve)
endif()

if(WEIR_INSTALL)
    include(cmake/WeirInstall.cmake)
    if(PROJECT_IS_TOP_LEVEL)
        include(cmake/WeirPackage.cmake)
    endif()
endif()

if(WEIR_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()

if(WEIR_BUILD_TESTS)
    add_subdirectory(tests)
endif()
