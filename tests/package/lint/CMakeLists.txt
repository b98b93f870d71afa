# Sources that only a test's own project compiles, or the GPU's compiler, or a build without protobuf-c. These targets
# are never built: they give clang-tidy a command for each.
add_library(lint_projects OBJECT EXCLUDE_FROM_ALL
    hooks.c ../../bindings/device/maths/every_function.c ${PROJECT_SOURCE_DIR}/graph/pipeline/onnx/absent.c
    ../../core/misuse.c ../install/project/core_only.c ../install/project/every_library.c ../install/project/main.c
    ../install/project/threads/main.c ../kernelgen/project/app/main.c)
weir_own_target(lint_projects)
target_link_libraries(lint_projects PRIVATE weir::pipeline weir_internal)

file(CONFIGURE OUTPUT width.h CONTENT "#define WIDTH 1\n")
weir_add_kernels(lint_projects NAME demo SOURCES ../kernelgen/project/kernels/demo.c
    INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR} DEFINITIONS [[TEXT="text"]])
weir_add_kernels(lint_projects NAME vector SOURCES ../install/project/kernels.c)
weir_add_kernels(lint_projects NAME block SOURCES ../install/project/threads/block_kernels.c)
weir_add_kernels(lint_projects NAME assembly SOURCES ../kernelgen/kernels/assembly.c)

# The generator compiles checked kernels itself.
set(WEIR_CHECK_KERNELS OFF)
file(GLOB checked_sources ${PROJECT_SOURCE_DIR}/tests/bindings/cpu/check/*_kernels.c)
weir_add_kernels(lint_projects NAME checked SOURCES ${checked_sources} NO_DEFAULT_TARGETS TARGETS sm_90a)
