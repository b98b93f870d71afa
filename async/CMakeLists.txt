weir_layer(async ON core LINK PkgConfig::WEIR_LIBUV)

weir_part(thread copy_list.c inbox.c loop.c thread_pool.c timeout_heap.c timer.c)
weir_part(plan
    add_step.c assign_context.c claims.c count.c effects.c lower.c op.c order.c resolve.c segments.c standalone.c
    step.c temp_layout.c tracker.c uninitialized.c zero_temps.c)
weir_part(sched
    admit.c blame.c child_run.c context.c deferred_failure.c group.c host_work.c issue.c policy.c pool_growth.c
    reservations.c retire.c run.c run_queue.c scheduler.c staging.c step.c stop.c stream.c temp_allocator.c
    temp_memory.c temp_share.c validity.c)
weir_part(ops
    combinators.c control.c copy.c event.c fail_if.c fill.c function.c host.c launch.c on_stream.c prefetch.c promise.c
    uses.c wrappers.c)
weir_part(runtime check.c combine.c delivery.c extension.c future.c poller.c runtime.c sender.c submit.c wait.c)
weir_part(trace device.c nvtx.c trace.c write.c)

# gcc packs neighbouring fields into vectors, whose loads then stall on the stores just before: 4% of an op's time.
foreach(part plan sched ops runtime)
    target_compile_options(weir_async_${part} PRIVATE $<$<C_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)
endforeach()

target_link_libraries(weir_async_trace PRIVATE PkgConfig::WEIR_JANSSON)

find_path(WEIR_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES include
    DOC "The folder that holds nvtx3/nvToolsExt.h, or OFF for no NVTX ranges")
if(WEIR_NVTX_INCLUDE_DIR)
    set_source_files_properties(trace/nvtx.c PROPERTIES
        COMPILE_DEFINITIONS WEIR_HAVE_NVTX COMPILE_OPTIONS "-idirafter;${WEIR_NVTX_INCLUDE_DIR}")
endif()
