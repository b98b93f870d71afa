foreach(folder kernelgen abi install manual lint)
    add_subdirectory(${folder})
endforeach()
