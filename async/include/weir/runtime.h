/* A runtime runs ops on its contexts from one event loop. It belongs to the loop's thread, and so does every
 * call here unless it says otherwise. */
#pragma once

#include <weir/error.h>
#include <weir/handle.h>

struct uv_loop_s;

WEIR_BEGIN_DECLS

typedef enum {
    /* Keeps a chain on one stream. Independent work gets an idle one, or is held back until there is one. */
    WEIR_POLICY_DEFAULT,
    WEIR_POLICY_ROUND_ROBIN, /* each submission goes, whole, to the next stream in turn */
    WEIR_POLICY_SINGLE       /* one stream for each priority */
} weir_policy;

/* Returns the stream for one step, below `stream_count`; `queued` says how many driver calls each has
 * pending. `label` is "" for a step with none. It runs inside the scheduler, and must not call the runtime. A
 * choice out of range fails the run. */
typedef size_t weir_policy_function(void *data, const char *label, const size_t *queued, size_t stream_count);

/* For `poll_us`: sleep at once, or poll for as long as the device has work. Sleeping saves CPU time only when
 * the waits are long. */
#define WEIR_POLL_NEVER (-1)
#define WEIR_POLL_ALWAYS (-2)

/* For `graph_cache_entries`: every op runs eagerly. */
#define WEIR_GRAPH_CACHE_OFF (-1)

typedef struct {
    size_t size;
    /* Of normal priority, on each context: 8 by default, and at most the driver's hardware queues. */
    uint32_t streams;
    weir_policy policy;
    weir_policy_function *choose_stream; /* overrides `policy` */
    /* Microseconds that the loop polls for the device before it sleeps, or one of the two above. By default
     * it polls for 2 ms while waits are shorter than that, then looks five times a millisecond, and sleeps
     * after 10 ms. */
    int64_t poll_us;
    size_t max_pending;   /* submissions, past which one is refused; 65,536 by default */
    size_t staging_bytes; /* pinned memory for copies of host memory; 3 MiB or more, and by default 20 */
    /* Called once, on the loop, when the runtime finds that a device has faulted. */
    void (*on_fault)(const weir_error *error, void *data);
    void *data; /* for the two functions above */
    /* Runs once: when the runtime is freed, or at once if it cannot be made. */
    void (*destroy_data)(void *data);
    /* An op whose structure repeats runs as a graph. These bound the cache of such graphs: its structures,
     * 128 by default; its host memory, 128 MiB; and its device memory with the temps of its runs in flight, 1
     * GiB. Both sizes include an estimate of the driver's own. Its pinned memory is a part of
     * `staging_bytes`. */
    int64_t graph_cache_entries;
    size_t graph_cache_host_bytes, graph_cache_device_bytes;
} weir_runtime_options;

#define WEIR_RUNTIME_OPTIONS(...) WEIR_OPTIONS(weir_runtime_options, __VA_ARGS__)

/* A new reference, or NULL. Set-up: it blocks. Pending work keeps the runtime and the loop alive; an idle
 * runtime has no handles on the loop. With a NULL loop, drive it with weir_sync(), weir_future_wait() or
 * weir_runtime_dispatch() until its futures have completed. */
WEIR_API weir_runtime *weir_runtime_new(struct uv_loop_s *loop, weir_context *context,
                                        const weir_runtime_options *options, weir_error *error);

/* Lets the runtime run work on one more context, and keeps a reference to it. Set-up: it blocks. It turns on
 * peer access where the devices have it. Fails, changing nothing, for a context that the runtime has, for a
 * mix of CUDA and the CPU device, past 16 contexts, and while a trace is on. */
WEIR_API weir_status weir_runtime_add_context(weir_runtime *runtime, weir_context *context,
                                              weir_error *error);

/* The first context. Borrowed; NULL for NULL. Any thread. */
WEIR_API weir_context *weir_runtime_context(const weir_runtime *runtime);

/* Whether a close lets pending work finish, or cancels it. */
typedef enum { WEIR_CLOSE_DRAIN, WEIR_CLOSE_CANCEL } weir_close_mode;

/* Refuses new work, and lets pending work finish or cancels it. `on_closed`, if given, is called on the loop
 * once the device has finished and the runtime's handles are closed. The reference is still the caller's.
 * A drain can be turned into a cancel by a second call with no callback. */
WEIR_API weir_status weir_runtime_close(weir_runtime *runtime, weir_close_mode mode,
                                        void (*on_closed)(void *data), void *data, weir_error *error);

/* For a runtime with a NULL loop: a descriptor that is readable when dispatch has work. Otherwise -1.
 * The first call also dispatches. */
WEIR_API int weir_runtime_fd(weir_runtime *runtime);

/* For a runtime with a NULL loop: does what can be done now, callbacks included, without blocking. Returns
 * the most milliseconds to wait for the descriptor before calling it again, or -1 for no limit. */
WEIR_API int weir_runtime_dispatch(weir_runtime *runtime);

typedef enum {
    WEIR_RUNTIME_SUBMITTED,     /* accepted */
    WEIR_RUNTIME_COMPLETED,     /* with success */
    WEIR_RUNTIME_FAILED,        /* cancels and timeouts too */
    WEIR_RUNTIME_PENDING,       /* futures that have not retired, those that combine others too */
    WEIR_RUNTIME_DEVICE_IN_USE, /* bytes, in all of its contexts */
    WEIR_RUNTIME_DEVICE_RESERVED,
    WEIR_RUNTIME_PINNED_IN_USE,
    WEIR_RUNTIME_PINNED_RESERVED,
    WEIR_RUNTIME_AS_GRAPHS,        /* runs that the graph cache has launched */
    WEIR_RUNTIME_GRAPH_BUILDS,     /* executable graphs that it has built; a structure may have several */
    WEIR_RUNTIME_GRAPH_EVICTIONS,  /* structures that it has dropped */
    WEIR_RUNTIME_GRAPH_ENTRIES,    /* structures that it has now */
    WEIR_RUNTIME_GRAPH_HOST_BYTES, /* that count towards its bounds now */
    WEIR_RUNTIME_GRAPH_DEVICE_BYTES
} weir_runtime_counter_id;

/* 0 for NULL or an unknown counter. Any thread. */
WEIR_API uint64_t weir_runtime_counter(const weir_runtime *runtime, weir_runtime_counter_id counter);

WEIR_END_DECLS
