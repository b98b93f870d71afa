weir_layer(core ON bindings SOURCES
    launch/argument.c memory/buffer.c memory/buffer_check.c memory/claim.c module/code.c module/code_format.c module/code_ptx.c launch/command.c context/context.c context/device_choice.c
    context/device_info.c memory/dlpack.c context/driver_status.c stream/event.c base/error.c memory/foreign.c module/function.c memory/growable.c base/heap.c base/deferred_release.c
    launch/check.c launch/shape.c module/link.c module/loadable.c memory/managed.c module/module.c module/foreign.c base/object.c memory/pool.c module/binary.c
    base/range_set.c base/free_list.c base/ring.c module/signature.c stream/stream.c stream/work.c launch/tensor_map.c setup/testing.c base/thread.c stream/timeline.c
    memory/transfer.c base/types.c base/version.c
    base/arena.c base/output_file.c base/table.c base/text.c)
weir_add_kernels(weir_core NAME weir_fill SOURCES launch/fill_kernel.c IMAGE_ONLY)

find_path(WEIR_DLPACK_INCLUDE_DIR dlpack/dlpack.h DOC "The folder that holds dlpack/dlpack.h")
if(NOT WEIR_DLPACK_INCLUDE_DIR)
    message(FATAL_ERROR "weir needs the header dlpack/dlpack.h. Install it (apt install libdlpack-dev), "
        "or name its folder with -DWEIR_DLPACK_INCLUDE_DIR=/path/to/include.")
endif()
target_include_directories(weir_core SYSTEM PRIVATE "${WEIR_DLPACK_INCLUDE_DIR}")
