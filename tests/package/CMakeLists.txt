foreach(folder kernelgen abi install manual structure lint)
    add_subdirectory(${folder})
endforeach()
