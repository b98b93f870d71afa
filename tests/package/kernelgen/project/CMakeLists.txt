# A user's project, which project.cmake builds.
cmake_minimum_required(VERSION 3.25)
project(demo LANGUAGES C)

add_executable(weir::kernelgen IMPORTED GLOBAL)
set_target_properties(weir::kernelgen PROPERTIES IMPORTED_LOCATION "${KERNELGEN}")
set_property(GLOBAL PROPERTY WEIR_DEVICE_INCLUDE_DIR "${ROOT}/bindings/device")
include("${ROOT}/cmake/WeirKernels.cmake")

# The header is tried as C++ too, where there is a compiler for it.
include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Wshadow -Wundef -Wvla -Werror)
include_directories("${ROOT}/core/include" "${ROOT}/bindings/include")
add_subdirectory(app)

# The targets are another directory's, and they share a NAME and a source.
foreach(target app library)
    weir_add_kernels(${target} NAME demo SOURCES kernels/demo.c DEFINITIONS [[TEXT="it's a b"]])
endforeach()
