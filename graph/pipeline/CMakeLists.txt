# A second library, which sees only the public headers of the first.
add_library(weir-pipeline STATIC
    document.c expression.c nn.c place.c place_number.c
    pipeline.c pipeline_declarations.c pipeline_modules.c pipeline_op.c pipeline_steps.c pipeline_weights.c
    npy_writer.c tensor_convert.c tensor_file.c tensor_fortran.c tensor_header.c tensor_npy.c
    tensor_read.c tensor_safetensors.c tensor_upload.c)
weir_add_kernels(weir-pipeline NAME weir_nn IMAGE_ONLY SOURCES nn_kernels.c nn_linear_kernels.c)
weir_own_target(weir-pipeline)
set_target_properties(weir-pipeline PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

add_library(weir_pipeline_api INTERFACE)
target_include_directories(weir_pipeline_api INTERFACE include)

add_library(weir-pipeline-shared SHARED $<TARGET_OBJECTS:weir-pipeline>)
add_dependencies(weir-pipeline-shared weir-pipeline)
weir_publish(weir-pipeline AS pipeline API pipeline PRIVATE PkgConfig::WEIR_JANSSON m)
target_link_libraries(weir-pipeline PUBLIC weir)
target_link_libraries(weir-pipeline-shared PUBLIC weir-shared)

# Replacing a file is no part of the API, and depends on nothing in weir, so each library has a copy.
target_sources(weir-pipeline PRIVATE ${PROJECT_SOURCE_DIR}/core/base/output_file.c)
target_include_directories(weir-pipeline PRIVATE ${PROJECT_SOURCE_DIR})
