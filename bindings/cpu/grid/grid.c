/* A launch runs one block at a time. A worker is a fiber that calls the kernel for one thread after another,
 * so a kernel that never waits is a plain loop on a single worker. When a thread waits, its worker waits with
 * it, and another worker takes over the rest of the block. */
#include "bindings/cpu/grid/grid.h"

#include "bindings/cpu/grid/fiber.h"
#include "bindings/cpu/grid/warp.h"

#include <weir/device/cpu_thread.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A GPU does not clear shared memory. These bytes are a NaN as a float, so relying on them shows. */
enum { SHARED_GARBAGE = 0xff, SHARED_ALIGNMENT = 128 };

enum { MAX_THREADS = 1024 };

typedef struct runner runner;

typedef struct worker {
    struct weir_cpu_thread thread; /* first, so that the kernel's pointer is the worker's */
    weir__fiber fiber;
    runner *runner;
    uint32_t rank; /* of its thread, in the block */
    struct worker *next_in_queue, *next_owned;
} worker;

/* Each thing that a whole block can wait for is a queue, which is moved to `ready` when the wait is over. */
typedef struct {
    worker *first, *last;
} queue;

typedef struct shared_array {
    struct shared_array *next;
    const void *key;
    void *memory;
    size_t bytes;
} shared_array;

typedef struct {
    const weir__cpu_grid *grid;
    weir_dim3 block_index, next_thread;
    uint32_t block_threads, next_rank, waiting_in_warps;
    queue ready, at_barrier, asleep, idle;
    uint32_t longest_sleep;
    worker **unused_workers; /* the tail of the runner's list that this launch has not needed */
    shared_array *shared;
    cu_result result;
    bool ended;
} launch;

/* Keeps its workers' stacks from one launch to the next. */
struct runner {
    launch launch;
    worker *workers;
    runner *next_spare;
    weir__warp warps[MAX_THREADS / WARP_LANES];
    worker *warp_waiters[MAX_THREADS]; /* by rank */
};

static void push(queue *to, worker *w) {
    w->next_in_queue = NULL;
    *(to->first ? &to->last->next_in_queue : &to->first) = w;
    to->last = w;
}

static worker *pop(queue *from) {
    worker *w = from->first;
    if (w) from->first = w->next_in_queue;
    return w;
}

static void end_launch(launch *l, cu_result result) {
    l->result = result;
    l->ended = true;
}

/* What a kernel's thread can ask for. These run on its worker. */

static launch *launch_of(struct weir_cpu_thread *thread) {
    return &((worker *)thread)->runner->launch;
}

static void wait_in(queue *waiters, struct weir_cpu_thread *thread) {
    worker *w = (worker *)thread;
    push(waiters, w);
    weir__fiber_yield(&w->fiber);
}

static void fault(struct weir_cpu_thread *thread, cu_result result) {
    end_launch(launch_of(thread), result);
    weir__fiber_yield(&((worker *)thread)->fiber);
}

static void thread_trap(struct weir_cpu_thread *thread) {
    fault(thread, CU__ERROR_LAUNCH_FAILED);
}

static void thread_misaligned(struct weir_cpu_thread *thread) {
    fault(thread, CU__ERROR_MISALIGNED_ADDRESS);
}

/* The kernel's own output, which on a GPU the driver prints. */
__attribute__((format(printf, 1, 0))) static void print(const char *format, va_list values) {
    vprintf(format, values);
    fflush(stdout);
}

static void thread_fail_assertion(struct weir_cpu_thread *thread, const char *condition, const char *file,
                                  uint32_t line, const char *function) {
    weir_dim3 block = thread->block_index, self = thread->thread_index;
    fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file, line,
            function, block.x, block.y, block.z, self.x, self.y, self.z, condition);
    fault(thread, CU__ERROR_ASSERT);
}

/* Completes the operation that `lane` of the worker's warp waits in, if it can. The worker is not queued. */
static bool release_lanes(worker *w, uint32_t lane) {
    runner *r = w->runner;
    weir__warp *warp = &r->warps[w->rank / WARP_LANES];
    uint32_t group = weir__warp_complete_group(warp, lane);
    if (!group) return false;
    if (!weir__warp_perform(warp, lane, group)) fault(&w->thread, CU__ERROR_ILLEGAL_INSTRUCTION);
    worker **waiters = &r->warp_waiters[w->rank - w->rank % WARP_LANES];
    for (; group; group &= group - 1) {
        worker *waiter = waiters[__builtin_ctz(group)];
        if (waiter != w) push(&r->launch.ready, waiter);
        r->launch.waiting_in_warps--;
    }
    return true;
}

static uint64_t thread_warp(struct weir_cpu_thread *thread, uint32_t mask, weir_cpu_warp_operation *operation,
                            uint64_t value, uint32_t operand) {
    worker *w = (worker *)thread;
    runner *r = w->runner;
    weir__warp *warp = &r->warps[w->rank / WARP_LANES];
    uint32_t lane = w->rank % WARP_LANES;
    if (!(mask >> lane & 1)) fault(thread, CU__ERROR_ILLEGAL_INSTRUCTION);
    weir__warp_arrive(warp, lane, mask, operation, value, operand);
    r->warp_waiters[w->rank] = w;
    r->launch.waiting_in_warps++;
    if (!release_lanes(w, lane)) weir__fiber_yield(&w->fiber);
    return warp->lanes.values[lane];
}

/* The thread has returned, and may have been the last that others waited for. */
static void leave_warp(worker *w) {
    weir__warp *warp = &w->runner->warps[w->rank / WARP_LANES];
    warp->live &= ~(1u << w->rank % WARP_LANES);
    for (uint32_t rest = warp->waiting; rest; rest &= (rest - 1) & warp->waiting)
        release_lanes(w, (uint32_t)__builtin_ctz(rest));
}

static void thread_barrier(struct weir_cpu_thread *thread) {
    wait_in(&launch_of(thread)->at_barrier, thread);
}

static void thread_sleep(struct weir_cpu_thread *thread, uint32_t nanoseconds) {
    launch *l = launch_of(thread);
    if (nanoseconds > l->longest_sleep) l->longest_sleep = nanoseconds;
    wait_in(&l->asleep, thread);
}

/* Each array is an allocation of its own, so that ASan sees an overflow. */
static void *thread_shared(struct weir_cpu_thread *thread, const void *key, size_t bytes) {
    launch *l = launch_of(thread);
    for (shared_array *array = l->shared; array; array = array->next)
        if (array->key == key) return array->memory;

    shared_array *array = malloc(sizeof *array);
    if (!array || posix_memalign(&array->memory, SHARED_ALIGNMENT, bytes ? bytes : 1) != 0) {
        free(array);
        fault(thread, CU__ERROR_OUT_OF_MEMORY);
        return NULL;
    }
    array->key = key;
    array->bytes = bytes;
    array->next = l->shared;
    l->shared = array;
    return memset(array->memory, SHARED_GARBAGE, bytes);
}

static void *thread_dynamic_shared(struct weir_cpu_thread *thread) {
    return thread_shared(thread, NULL, launch_of(thread)->grid->shared_bytes);
}

static void thread_set_condition(struct weir_cpu_thread *thread, uint64_t handle, bool value) {
    const weir__cpu_grid *grid = launch_of(thread)->grid;
    if (grid->set_condition)
        grid->set_condition(grid->owner, handle, value);
    else
        thread_trap(thread);
}

static uint64_t time_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static const struct weir_cpu_services services = {
    .barrier = thread_barrier,
    .sleep = thread_sleep,
    .trap = thread_trap,
    .shared = thread_shared,
    .dynamic_shared = thread_dynamic_shared,
    .set_condition = thread_set_condition,
    .time_ns = time_ns,
    .warp = thread_warp,
    .print = print,
    .fail_assertion = thread_fail_assertion,
    .misaligned = thread_misaligned,
};

/* Walking the grid. An index has run off the end when its z equals the size's. */

static void advance(weir_dim3 *index, const uint32_t size[3]) {
    if (++index->x < size[0]) return;
    index->x = 0;
    if (++index->y < size[1]) return;
    index->y = 0;
    index->z++;
}

static bool has_unstarted_threads(const launch *l) {
    return l->next_rank < l->block_threads;
}

static bool has_waiting_threads(const launch *l) {
    return l->ready.first || l->at_barrier.first || l->asleep.first || l->waiting_in_warps;
}

static void reset_warps(runner *r) {
    uint32_t threads = r->launch.block_threads;
    for (uint32_t first = 0; first < threads; first += WARP_LANES)
        weir__warp_reset(&r->warps[first / WARP_LANES], threads - first);
}

static bool start_next_block(runner *r) {
    launch *l = &r->launch;
    advance(&l->block_index, l->grid->grid);
    if (l->block_index.z == l->grid->grid[2]) {
        end_launch(l, CU__SUCCESS);
        return false;
    }
    l->next_thread = (weir_dim3){0, 0, 0};
    l->next_rank = 0;
    reset_warps(r);
    for (shared_array *array = l->shared; array; array = array->next)
        memset(array->memory, SHARED_GARBAGE, array->bytes);
    return true;
}

static void work(weir__fiber *fiber) {
    worker *w = (worker *)((char *)fiber - offsetof(worker, fiber));
    launch *l = &w->runner->launch;
    const weir__cpu_grid *grid = l->grid;
    w->thread.block_size = (weir_dim3){grid->block[0], grid->block[1], grid->block[2]};
    w->thread.grid_size = (weir_dim3){grid->grid[0], grid->grid[1], grid->grid[2]};
    for (;;) {
        w->thread.block_index = l->block_index;
        while (has_unstarted_threads(l)) {
            w->thread.thread_index = l->next_thread;
            advance(&l->next_thread, grid->block);
            w->rank = l->next_rank++;
            grid->kernel->run(&w->thread, grid->params);
            leave_warp(w);
        }
        if (has_waiting_threads(l) || !start_next_block(w->runner)) wait_in(&l->idle, &w->thread);
    }
}

/* Scheduling. This runs on the caller's own stack. */

static worker *new_worker(runner *r) {
    worker *w = malloc(sizeof *w);
    if (!w || !weir__fiber_init(&w->fiber)) {
        free(w);
        return NULL;
    }
    w->thread.services = &services;
    w->runner = r;
    w->next_owned = NULL;
    return w;
}

static worker *available_worker(runner *r) {
    launch *l = &r->launch;
    if (l->idle.first) return pop(&l->idle);
    if (!*l->unused_workers) *l->unused_workers = new_worker(r);
    worker *w = *l->unused_workers;
    if (!w) return NULL;
    l->unused_workers = &w->next_owned;
    weir__fiber_restart(&w->fiber, work);
    return w;
}

static void wake(launch *l, queue *waiters) {
    l->ready = *waiters;
    waiters->first = NULL;
}

/* The block's sleepers share one pause, as they would on a GPU. */
static void sleep_together(launch *l) {
    const weir__cpu_grid *grid = l->grid;
    if (grid->sleep && !grid->sleep(grid->owner, l->longest_sleep)) end_launch(l, CU__SUCCESS);
    l->longest_sleep = 0;
    wake(l, &l->asleep);
}

static void schedule(void *data) {
    runner *r = data;
    launch *l = &r->launch;
    while (!l->ended) {
        if (l->ready.first) {
            weir__fiber_resume(&pop(&l->ready)->fiber);
        } else if (has_unstarted_threads(l)) {
            worker *w = available_worker(r);
            if (w)
                weir__fiber_resume(&w->fiber);
            else
                end_launch(l, CU__ERROR_OUT_OF_MEMORY);
        } else if (l->asleep.first) {
            sleep_together(l);
        } else if (l->waiting_in_warps) {
            end_launch(l, CU__ERROR_ILLEGAL_INSTRUCTION); /* the lanes that they need wait elsewhere */
        } else {
            wake(l, &l->at_barrier); /* every thread is there or has returned */
        }
    }
}

/* Spare runners belong to the process, so there are only as many as there were launches at one time. */

static pthread_mutex_t spares_lock = PTHREAD_MUTEX_INITIALIZER;
static runner *spares;

static runner *take_spare(void) {
    pthread_mutex_lock(&spares_lock);
    runner *r = spares;
    if (r) spares = r->next_spare;
    pthread_mutex_unlock(&spares_lock);
    return r;
}

static void keep_spare(runner *r) {
    pthread_mutex_lock(&spares_lock);
    r->next_spare = spares;
    spares = r;
    pthread_mutex_unlock(&spares_lock);
}

__attribute__((destructor)) static void free_spares(void) {
    /* In the child of a fork, the lock may be held by a thread that is not there. */
    if (pthread_mutex_trylock(&spares_lock) != 0) return;
    while (spares) {
        runner *r = spares;
        spares = r->next_spare;
        while (r->workers) {
            worker *w = r->workers;
            r->workers = w->next_owned;
            weir__fiber_destroy(&w->fiber);
            free(w);
        }
        free(r);
    }
    pthread_mutex_unlock(&spares_lock);
}

static void free_shared(launch *l) {
    while (l->shared) {
        shared_array *array = l->shared;
        l->shared = array->next;
        free(array->memory);
        free(array);
    }
}

cu_result weir__cpu_run_grid(const weir__cpu_grid *grid) {
    for (int axis = 0; axis < 3; axis++)
        if (grid->grid[axis] == 0 || grid->block[axis] == 0 || grid->block[axis] > MAX_THREADS)
            return CU__ERROR_INVALID_VALUE;
    uint32_t threads = grid->block[0] * grid->block[1] * grid->block[2];
    if (threads > MAX_THREADS) return CU__ERROR_INVALID_VALUE;

    runner *r = take_spare();
    if (!r) r = calloc(1, sizeof *r);
    if (!r) return CU__ERROR_OUT_OF_MEMORY;

    r->launch = (launch){.grid = grid, .block_threads = threads, .unused_workers = &r->workers};
    reset_warps(r);
    weir__fiber_scope(schedule, r);
    cu_result result = r->launch.result;
    free_shared(&r->launch);
    keep_spare(r);
    return result;
}
