if(NOT TARGET image_server)
    return()
endif()

weir_suite(images client.c reference.c server_test.c ../../support/child.c)
add_dependencies(test_images image_server)
