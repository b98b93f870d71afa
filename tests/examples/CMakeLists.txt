add_subdirectory(weir)
add_subdirectory(serve)
add_subdirectory(serve/deploy)
add_subdirectory(decode)
