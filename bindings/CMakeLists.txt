weir_layer(bindings LINK Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(weir_bindings_api INTERFACE device)

weir_part(driver)
weir_part(device)
weir_part(cuda jitlink.c loader.c version.c)
weir_part(cpu
    api/call.c api/capture.c api/control.c api/device.c api/enqueue.c api/event.c api/graph.c api/launch.c
    api/memory.c api/module.c api/peer.c api/stream.c api/table.c api/virtual_memory.c engine/exec.c
    engine/ready_queue.c engine/replay.c engine/stream.c engine/thread_pool.c engine/transfer.c grid/fiber.c
    grid/grid.c)
