# A user's project. It takes weir from GIT_URL, from SOURCE_TREE, or else from the installed package.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES C CXX)
enable_testing()

include(watch.cmake)
describe_settings(before)
if(GIT_URL)
    include(FetchContent)
    FetchContent_Declare(weir GIT_REPOSITORY "${GIT_URL}" GIT_TAG main)
    FetchContent_MakeAvailable(weir)
elseif(SOURCE_TREE)
    add_subdirectory("${SOURCE_TREE}" weir)
else()
    find_package(weir ${WANTED_VERSION} REQUIRED ${WANTED_COMPONENTS})
endif()
require_same_settings(before)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
# So that warnings in weir's headers show.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-Wall -Wextra -Werror)

add_executable(as_c main.c)
target_link_libraries(as_c PRIVATE weir::weir)
target_compile_options(as_c PRIVATE -ffinite-math-only) # a part of -ffast-math
target_compile_options(as_c PRIVATE -funsigned-char) # as on Arm
weir_add_kernels(as_c NAME vector SOURCES kernels.c)

configure_file(main.c main.cpp COPYONLY)
add_executable(as_cxx ${PROJECT_BINARY_DIR}/main.cpp)
target_link_libraries(as_cxx PRIVATE weir::weir)
weir_add_kernels(as_cxx NAME vector SOURCES kernels.c)

weir_add_kernel_module(plugin NAME plugin SOURCES kernels.c)
add_executable(core_only core_only.c)
target_link_libraries(core_only PRIVATE weir::core)

add_executable(every_library every_library.c)
target_link_libraries(every_library PRIVATE weir::core weir::pipeline weir::weir)

install(TARGETS as_c)
