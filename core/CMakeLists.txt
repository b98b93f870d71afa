weir_layer(core ON bindings LINK Threads::Threads ${CMAKE_DL_LIBS})

weir_part(base
    arena.c byte_set.c byte_set_query.c deferred_release.c error.c expression.c fork.c free_list.c heap.c io.c object.c
    options.c output_file.c region.c ring.c table.c testing_hooks.c text.c thread.c tree.c types.c version.c)
weir_part(context
    claimed_capability.c context.c device.c device_choice.c device_info.c driver_status.c kernel_limits.c library.c
    reclaim.c relaxed_capture.c stall.c)
weir_part(memory
    buffer.c buffer_check.c claim.c context_pools.c dlpack.c dlpack_export.c dlpack_import.c driver_memory.c
    foreign.c growable.c guard.c managed.c pool.c transfer.c validity.c vector_clock.c)
weir_part(module
    binary.c builtin.c checked.c code.c code_format.c code_ptx.c foreign.c function.c generic.c jit_log.c
    link.c loadable.c module.c signature.c target.c)
weir_part(launch argument.c check.c command.c extents.c occupancy.c residency.c shape.c stated_grid.c tensor_map.c)
weir_part(stream event.c prefetch.c stream.c timeline.c work.c)
weir_part(setup context.c testing.c)

weir_add_kernels(weir_core_launch NAME weir_fill SOURCES launch/fill_kernel.c IMAGE_ONLY NO_LINE_INFO)

find_path(WEIR_DLPACK_INCLUDE_DIR dlpack/dlpack.h DOC "The folder that holds dlpack/dlpack.h")
if(NOT WEIR_DLPACK_INCLUDE_DIR)
    message(FATAL_ERROR "weir needs the header dlpack/dlpack.h. Install it (apt install libdlpack-dev), "
        "or name its folder with -DWEIR_DLPACK_INCLUDE_DIR=/path/to/include.")
endif()
target_include_directories(weir_core_memory SYSTEM PRIVATE "${WEIR_DLPACK_INCLUDE_DIR}")
