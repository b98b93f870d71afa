weir_layer(async ON core LINK PkgConfig::WEIR_LIBUV)
weir_part(.
    # Ops
    plan/op.c ops/control.c ops/on_stream.c ops/copy.c ops/event.c ops/fill.c ops/function.c ops/host.c ops/launch.c
    ops/prefetch.c ops/wrappers.c ops/promise.c
    # Plans
    plan/standalone.c plan/assign_context.c plan/lower.c plan/order.c plan/plan.c plan/resolve.c plan/segments.c plan/tracker.c plan/uninitialized.c
    # Runs
    runtime/delivery.c sched/issue.c sched/stream.c sched/child_run.c sched/policy.c sched/retire.c sched/run.c sched/schedule.c sched/staging.c sched/step.c runtime/submit.c sched/temp_allocator.c sched/validity.c
    # Tracing
    trace/trace.c trace/device.c trace/nvtx.c trace/write.c
    # The runtime
    runtime/combine.c thread/thread_pool.c thread/timeout_heap.c runtime/future.c thread/inbox.c thread/loop.c runtime/runtime.c runtime/sender.c sched/context.c thread/timer.c runtime/poller.c)
target_link_libraries(weir_async PRIVATE PkgConfig::WEIR_JANSSON)

find_path(WEIR_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES include
    DOC "The folder that holds nvtx3/nvToolsExt.h, or OFF for no NVTX ranges")
if(WEIR_NVTX_INCLUDE_DIR)
    set_source_files_properties(trace/nvtx.c PROPERTIES
        COMPILE_DEFINITIONS WEIR_HAVE_NVTX COMPILE_OPTIONS "-idirafter;${WEIR_NVTX_INCLUDE_DIR}")
endif()
