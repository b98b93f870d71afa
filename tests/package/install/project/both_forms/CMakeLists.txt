# A mistake: the program has the shared weir, and its library has the static one.
cmake_minimum_required(VERSION 3.25)
project(both_forms LANGUAGES C)
add_subdirectory(library)

find_package(weir REQUIRED)
add_executable(program ../core_only.c)
target_link_libraries(program PRIVATE weir::weir library)
