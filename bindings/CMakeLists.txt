weir_layer(bindings LINK Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(weir_bindings_api INTERFACE device)

weir_part(.
    cuda/jitlink.c cuda/loader.c cuda/version.c cpu/api/call.c cpu/api/capture.c cpu/api/control.c cpu/api/device.c
    cpu/api/enqueue.c cpu/api/event.c cpu/api/graph.c cpu/api/launch.c cpu/api/memory.c cpu/api/module.c
    cpu/api/peer.c cpu/api/stream.c cpu/api/table.c cpu/api/virtual_memory.c cpu/engine/exec.c
    cpu/engine/ready_queue.c cpu/engine/replay.c cpu/engine/stream.c cpu/engine/thread_pool.c cpu/engine/transfer.c
    cpu/grid/fiber.c cpu/grid/grid.c)
