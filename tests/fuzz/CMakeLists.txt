option(WEIR_FUZZ "Build the libFuzzer targets, which need clang" OFF)
if(WEIR_FUZZ AND NOT CMAKE_C_COMPILER_ID MATCHES Clang)
    message(FATAL_ERROR "WEIR_FUZZ needs clang: use a new build folder, with -DCMAKE_C_COMPILER=clang-19")
endif()

set(core ${PROJECT_SOURCE_DIR}/core)
set(pipeline ${PROJECT_SOURCE_DIR}/graph/pipeline)

add_library(fuzz_replay STATIC replay.c target.c tensor_file.c)
weir_own_target(fuzz_replay)
target_link_libraries(fuzz_replay PUBLIC weir::pipeline weir_internal PkgConfig::WEIR_JANSSON m)

if(WEIR_FUZZ)
    # The parsers once more, instrumented.
    file(GLOB tensor_sources ${pipeline}/tensor/*.c)
    list(FILTER tensor_sources EXCLUDE REGEX "/npy_writer[.]c$")
    add_library(fuzz_instrumented STATIC target.c tensor_file.c ${tensor_sources} ${pipeline}/model/expression.c
        ${core}/base/error.c ${core}/base/expression.c ${core}/base/heap.c ${core}/base/text.c ${core}/base/types.c
        ${core}/module/signature.c)
    weir_own_target(fuzz_instrumented)
    target_include_directories(fuzz_instrumented PUBLIC
        $<TARGET_PROPERTY:fuzz_replay,INTERFACE_INCLUDE_DIRECTORIES>)
    target_compile_options(fuzz_instrumented PUBLIC
        -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
    target_link_options(fuzz_instrumented PUBLIC -fsanitize=fuzzer,address,undefined)
    target_link_libraries(fuzz_instrumented PUBLIC PkgConfig::WEIR_JANSSON m)
    add_custom_target(fuzzers)
endif()

set(names expression npy safetensors signature)
if(WEIR_ONNX)
    list(APPEND names onnx)
endif()

foreach(name IN LISTS names)
    add_executable(test_fuzz_${name} ${name}.c)
    weir_own_target(test_fuzz_${name})
    target_link_libraries(test_fuzz_${name} PRIVATE fuzz_replay)
    file(GLOB inputs CONFIGURE_DEPENDS corpus/${name}/*)
    add_test(NAME fuzz_${name} COMMAND test_fuzz_${name} ${inputs})
    set_tests_properties(fuzz_${name} PROPERTIES LABELS build)
    if(WEIR_FUZZ)
        add_executable(fuzz-${name} ${name}.c)
        weir_own_target(fuzz-${name})
        target_link_libraries(fuzz-${name} PRIVATE fuzz_instrumented)
        add_dependencies(fuzzers fuzz-${name})
    endif()
endforeach()

if(WEIR_FUZZ AND WEIR_ONNX)
    # The reader and the compiler once more, instrumented. The rest comes from the library.
    foreach(part onnx model/program model/operators model/passes model/emit model/network)
        file(GLOB sources ${pipeline}/${part}/*.c)
        list(FILTER sources EXCLUDE REGEX "/absent[.]c$")
        target_sources(fuzz-onnx PRIVATE ${sources})
    endforeach()
    target_include_directories(fuzz-onnx SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/graph/pipeline/weir_protobuf
        $<TARGET_PROPERTY:weir_graph_pipeline_model_emit,INCLUDE_DIRECTORIES>)
    target_link_libraries(fuzz-onnx PRIVATE weir::pipeline)
endif()
