# A second library. It has the public API of the first, and what core/base/ exports for it.
weir_layer(pipeline ON graph LINK PkgConfig::WEIR_JANSSON)

weir_part(.
    document.c expression.c nn.c place.c place_number.c
    pipeline.c pipeline_declarations.c pipeline_modules.c pipeline_op.c pipeline_steps.c pipeline_weights.c
    npy_writer.c tensor_convert.c tensor_file.c tensor_fortran.c tensor_header.c tensor_npy.c
    tensor_read.c tensor_safetensors.c tensor_upload.c)
weir_add_kernels(weir_graph_pipeline NAME weir_nn IMAGE_ONLY SOURCES nn_kernels.c nn_linear_kernels.c)

weir_library(weir-pipeline AS pipeline LAYERS pipeline PRIVATE PkgConfig::WEIR_JANSSON m)
target_link_libraries(weir-pipeline PUBLIC weir)
target_link_libraries(weir-pipeline-shared PUBLIC weir-shared)
