# A second library. It has the public API of the first, and what core/base/ exports for it.
weir_layer(pipeline ON graph LINK PkgConfig::WEIR_JANSSON)

weir_part(tensor
    convert.c decode.c file.c fortran.c header.c json_heap.c npy.c npy_writer.c path_error.c read.c safetensors.c
    stored.c upload.c)
weir_part(nn
    attention.c attention_f32.c attention_tiles.c builder.c convolve.c embedding.c library.c product.c
    product_f32.c product_mma.c product_wgmma.c rows.c single_kernel.c step_kernels.c wgmma_tiling.c)
weir_part(model/plain)
weir_part(model/program evaluate.c fold.c layers.c layout.c maps.c movement.c order.c program.c row_stride.c views.c)
weir_part(model/operators
    attention.c constants.c convs.c einsum.c elementwise.c indexing.c node.c norms.c padding.c pools.c products.c
    recurrent.c reductions.c resize.c table.c views.c window.c)
weir_part(model/passes
    activations.c attention.c epilogues.c masks.c match.c norms.c precision.c projections.c stems.c)
weir_part(model/emit constants.c emit.c emitter.c expression.c layers.c map.c plain.c)
weir_part(model/network compile.c graph.c independence.c lower.c network.c plan.c row_rules.c support.c twins.c)
weir_part(model
    basic_steps.c call.c dimensions.c dry_run.c emit.c expression.c independence.c model.c network_model.c
    network_step.c nn_checks.c nn_steps.c report.c rows.c shape.c solve.c step.c step_table.c weight_files.c weights.c)
if(WEIR_ONNX)
    weir_part(onnx external.c file.c nodes.c onnx.c ports.c reader.c weights.c)
    set(generated ${CMAKE_CURRENT_BINARY_DIR}/weir_protobuf)
    file(MAKE_DIRECTORY ${generated})
    add_custom_command(OUTPUT ${generated}/onnx.pb-c.c ${generated}/onnx.pb-c.h
        COMMAND ${WEIR_PROTOC_C} --c_out=${generated} --proto_path=${CMAKE_CURRENT_SOURCE_DIR}/onnx onnx.proto
        DEPENDS onnx/onnx.proto VERBATIM)
    add_custom_target(weir_onnx.messages DEPENDS ${generated}/onnx.pb-c.h)
    add_dependencies(weir_graph_pipeline_onnx weir_onnx.messages)
    target_sources(weir_graph_pipeline_onnx PRIVATE ${generated}/onnx.pb-c.c)
    target_include_directories(weir_graph_pipeline_onnx SYSTEM PUBLIC ${generated})
    target_link_libraries(weir_graph_pipeline_onnx PUBLIC ${weir_protobuf})
else()
    weir_part(onnx absent.c)
endif()
weir_part(json
    arguments.c cursor.c declarations.c document.c kernels.c modules.c networks.c number.c read.c reader.c steps.c)
weir_part(api batch.c batcher.c load.c pipeline.c)

# A module for each family of kernels.
function(add_nn_kernels family)
    weir_add_kernels(weir_graph_pipeline_nn NAME weir_nn_${family} IMAGE_ONLY NO_LINE_INFO
        SOURCES nn/kernels/${family}.c INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR} ${ARGN})
endfunction()

foreach(family convolve elementwise embedding norm product_f32 softmax)
    add_nn_kernels(${family})
endforeach()
# sm_80 is the first with asynchronous copies, and with bf16 on its tensor cores.
foreach(family attention_f32 attention_mma product_mma)
    add_nn_kernels(${family} TARGETS sm_80)
endforeach()
foreach(family attention_wgmma product_wgmma)
    add_nn_kernels(${family} TARGETS sm_90a NO_DEFAULT_TARGETS)
endforeach()
foreach(family along_axis blocks concat map map_floats pool)
    weir_add_kernels(weir_graph_pipeline_model_emit NAME weir_plain_${family} IMAGE_ONLY NO_LINE_INFO
        SOURCES model/plain/${family}.c INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR})
endforeach()

weir_library(weir-pipeline AS pipeline LAYERS pipeline PRIVATE PkgConfig::WEIR_JANSSON ${weir_protobuf} m)
target_link_libraries(weir-pipeline PUBLIC weir)
target_link_libraries(weir-pipeline-shared PUBLIC weir-shared)
