add_executable(app main.c)

add_library(library STATIC)
add_executable(app_of_library main.c)
target_link_libraries(app_of_library PRIVATE library)

if(CMAKE_CXX_COMPILER)
    configure_file(main.c main.cpp COPYONLY)
    set_target_properties(app_of_library PROPERTIES SOURCES "${CMAKE_CURRENT_BINARY_DIR}/main.cpp")
endif()
