add_executable(weir-kernelgen
    kernelgen/clang.c
    kernelgen/count.c
    kernelgen/emit_entries.c
    kernelgen/emit_header.c
    kernelgen/emit_image.c
    kernelgen/find.c
    kernelgen/foreign.c
    kernelgen/main.c
    kernelgen/marks.c
    kernelgen/options.c
    kernelgen/ptx.c
    kernelgen/ptx_text.c
    kernelgen/scan.c
    kernelgen/signature.c
    kernelgen/support.c
    kernelgen/targets.c
    kernelgen/tool.c
    kernelgen/tree.c
    kernelgen/types.c)
add_executable(weir::kernelgen ALIAS weir-kernelgen)
weir_own_target(weir-kernelgen)
set_target_properties(weir-kernelgen PROPERTIES EXPORT_NAME kernelgen EXCLUDE_FROM_ALL ${weir_on_demand})
target_link_libraries(weir-kernelgen PRIVATE weir_core_base PkgConfig::WEIR_JANSSON)

cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH root)
set_property(GLOBAL PROPERTY WEIR_DEVICE_INCLUDE_DIR "${root}/bindings/device")
set_property(GLOBAL PROPERTY WEIR_IMAGE_INCLUDE_DIRS "${root}/core/include" "${root}/bindings/include")
include(WeirKernels.cmake)
