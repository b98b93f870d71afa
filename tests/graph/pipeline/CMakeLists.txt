add_subdirectory(tensor)
add_subdirectory(nn)
add_subdirectory(json)
add_subdirectory(onnx)
