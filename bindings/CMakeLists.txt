weir_layer(bindings LINK Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(weir_bindings_api INTERFACE device)

weir_part(. driver/version.c
    cuda/cuda_loader.c cuda/jitlink.c
    cpu/cpu_action.c cpu/cpu_call.c cpu/cpu_capture.c cpu/cpu_control.c cpu/cpu_device.c cpu/cpu_driver.c
    cpu/cpu_enqueue.c cpu/cpu_event.c cpu/cpu_exec.c cpu/cpu_fiber.c cpu/cpu_graph.c cpu/cpu_grid.c cpu/cpu_item.c
    cpu/cpu_launch.c cpu/cpu_memory.c cpu/cpu_module.c cpu/cpu_order.c cpu/cpu_peer.c cpu/cpu_replay.c
    cpu/cpu_stream.c cpu/cpu_virtual.c cpu/cpu_worker.c)
