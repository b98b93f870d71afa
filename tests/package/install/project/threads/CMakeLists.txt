# A user's project that is built with ThreadSanitizer, against an installed weir that is not.
cmake_minimum_required(VERSION 3.25)
project(threads LANGUAGES C)
find_package(weir REQUIRED)

add_executable(threads main.c)
target_compile_options(threads PRIVATE -g -O1 -fsanitize=thread -Wall -Wextra -Werror)
target_link_options(threads PRIVATE -fsanitize=thread)
target_link_libraries(threads PRIVATE weir::weir)
weir_add_kernels(threads NAME vector SOURCES ../kernels.c)
weir_add_kernels(threads NAME block SOURCES block_kernels.c)
