set(WEIR_STATIC ON)
find_package(weir REQUIRED)
add_library(library SHARED ../../every_library.c)
target_link_libraries(library PUBLIC weir::core)
