/* A launch runs one block at a time. A fiber calls the kernel for one thread after another, so a kernel that
 * never waits is a plain loop on a single fiber. When a thread waits, its fiber is suspended with it, and
 * another fiber takes over the rest of the block. */
#include "bindings/cpu/grid/grid.h"

#include "bindings/cpu/engine/device_limits.h"
#include "bindings/cpu/grid/fiber.h"
#include "bindings/cpu/grid/warp.h"
#include "bindings/driver/assert.h"

#include <weir/device/cpu_thread.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A GPU does not clear shared memory. These bytes are a NaN as a float, so relying on them shows. */
enum { SHARED_POISON = 0xff, SHARED_ALIGNMENT = 128 };

typedef struct grid_runner grid_runner;

typedef struct kernel_fiber {
    struct weir_cpu_thread thread; /* first, so that the kernel's pointer can be cast back */
    weir__fiber base;
    grid_runner *runner;
    uint32_t rank; /* of its thread, in the block */
    struct kernel_fiber *next_in_queue, *next_in_runner;
} kernel_fiber;

/* `last` is valid only while `first` is not NULL. */
typedef struct {
    kernel_fiber *first, *last;
} fiber_queue;

typedef struct shared_array {
    struct shared_array *next;
    const void *key;
    void *memory;
    size_t bytes;
} shared_array;

typedef struct {
    const weir__cpu_grid *grid;
    weir_dim3 block_index, next_thread;
    uint32_t block_threads, next_rank;
    uint32_t waiting_in_warps; /* threads that wait in a warp operation */
    fiber_queue ready, at_barrier, asleep;
    fiber_queue idle;             /* fibers that have no thread */
    uint32_t sleep_ns;            /* the longest that a thread in `asleep` has asked for */
    kernel_fiber **unused_fibers; /* the tail of the runner's list that this launch has not needed */
    shared_array *shared;
    cu_result result;
    bool ended;
} grid_launch;

/* Keeps its fibers' stacks from one launch to the next. */
struct grid_runner {
    grid_launch launch;
    kernel_fiber *fibers;
    grid_runner *next_free;
    weir__warp warps[CPU_MAX_BLOCK_THREADS / WARP_LANES];
    kernel_fiber *warp_waiters[CPU_MAX_BLOCK_THREADS]; /* by rank */
};

static void push(fiber_queue *to, kernel_fiber *fiber) {
    fiber->next_in_queue = NULL;
    if (to->first)
        to->last->next_in_queue = fiber;
    else
        to->first = fiber;
    to->last = fiber;
}

static kernel_fiber *pop(fiber_queue *from) {
    kernel_fiber *fiber = from->first;
    if (fiber) from->first = fiber->next_in_queue;
    return fiber;
}

static void end_launch(grid_launch *launch, cu_result result) {
    launch->result = result;
    launch->ended = true;
}

/* What a kernel's thread can ask for. These run on its fiber. */

static grid_launch *launch_of(struct weir_cpu_thread *thread) {
    return &((kernel_fiber *)thread)->runner->launch;
}

static void wait_in(fiber_queue *waiters, struct weir_cpu_thread *thread) {
    kernel_fiber *fiber = (kernel_fiber *)thread;
    push(waiters, fiber);
    weir__fiber_yield(&fiber->base);
}

/* Never returns: the launch ends, and nothing resumes the fiber. */
static void fault(struct weir_cpu_thread *thread, cu_result result) {
    end_launch(launch_of(thread), result);
    weir__fiber_yield(&((kernel_fiber *)thread)->base);
}

static void thread_trap(struct weir_cpu_thread *thread) {
    fault(thread, CU__ERROR_LAUNCH_FAILED);
}

static void thread_misaligned(struct weir_cpu_thread *thread) {
    fault(thread, CU__ERROR_MISALIGNED_ADDRESS);
}

/* The kernel's own output, which on a GPU the driver prints. */
__attribute__((format(printf, 1, 0))) static void thread_print(const char *format, va_list values) {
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

/* Completes the operation that `lane` of this fiber's warp waits in, if all its lanes have arrived. The other
 * lanes become ready; this fiber is running already. */
static bool release_lanes(kernel_fiber *fiber, uint32_t lane) {
    grid_runner *runner = fiber->runner;
    weir__warp *warp = &runner->warps[fiber->rank / WARP_LANES];
    uint32_t group = weir__warp_complete_group(warp, lane);
    if (!group) return false;
    if (!weir__warp_perform(warp, lane, group)) fault(&fiber->thread, CU__ERROR_ILLEGAL_INSTRUCTION);
    kernel_fiber **waiters = &runner->warp_waiters[fiber->rank - fiber->rank % WARP_LANES];
    for (uint32_t rest = group; rest; rest &= rest - 1) {
        kernel_fiber *waiter = waiters[__builtin_ctz(rest)];
        if (waiter != fiber) push(&runner->launch.ready, waiter);
        WEIR__ASSERT(runner->launch.waiting_in_warps > 0);
        runner->launch.waiting_in_warps--;
    }
    return true;
}

static uint64_t thread_warp(struct weir_cpu_thread *thread, uint32_t mask, weir_cpu_warp_operation *operation,
                            uint64_t value, uint32_t operand) {
    kernel_fiber *fiber = (kernel_fiber *)thread;
    grid_runner *runner = fiber->runner;
    weir__warp *warp = &runner->warps[fiber->rank / WARP_LANES];
    uint32_t lane = fiber->rank % WARP_LANES;
    if (!(mask >> lane & 1)) fault(thread, CU__ERROR_ILLEGAL_INSTRUCTION);
    weir__warp_arrive(warp, lane, mask, operation, value, operand);
    runner->warp_waiters[fiber->rank] = fiber;
    runner->launch.waiting_in_warps++;
    if (!release_lanes(fiber, lane)) weir__fiber_yield(&fiber->base);
    return warp->lanes.values[lane];
}

/* The thread has returned, and may have been the last that others waited for. */
static void leave_warp(kernel_fiber *fiber) {
    weir__warp *warp = &fiber->runner->warps[fiber->rank / WARP_LANES];
    warp->live &= ~(1u << (fiber->rank % WARP_LANES));
    uint32_t unchecked = warp->waiting;
    while (unchecked) {
        release_lanes(fiber, (uint32_t)__builtin_ctz(unchecked));
        unchecked &= unchecked - 1;
        unchecked &= warp->waiting; /* Skips the lanes that were just released. */
    }
}

static void thread_barrier(struct weir_cpu_thread *thread) {
    wait_in(&launch_of(thread)->at_barrier, thread);
}

static void thread_sleep(struct weir_cpu_thread *thread, uint32_t nanoseconds) {
    grid_launch *launch = launch_of(thread);
    if (nanoseconds > launch->sleep_ns) launch->sleep_ns = nanoseconds;
    wait_in(&launch->asleep, thread);
}

/* Each array is an allocation of its own, so that ASan sees an overflow. */
static void *thread_shared(struct weir_cpu_thread *thread, const void *key, size_t bytes) {
    grid_launch *launch = launch_of(thread);
    for (shared_array *array = launch->shared; array; array = array->next)
        if (array->key == key) return array->memory;

    shared_array *array = malloc(sizeof *array);
    if (!array || posix_memalign(&array->memory, SHARED_ALIGNMENT, bytes ? bytes : 1) != 0) {
        free(array);
        fault(thread, CU__ERROR_OUT_OF_MEMORY);
        return NULL;
    }
    array->key = key;
    array->bytes = bytes;
    array->next = launch->shared;
    launch->shared = array;
    memset(array->memory, SHARED_POISON, bytes);
    return array->memory;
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
    .print = thread_print,
    .fail_assertion = thread_fail_assertion,
    .misaligned = thread_misaligned,
};

/* Walking the grid. An index is past the end when its z equals the size in z. */

static void advance(weir_dim3 *index, const uint32_t size[3]) {
    if (++index->x < size[0]) return;
    index->x = 0;
    if (++index->y < size[1]) return;
    index->y = 0;
    index->z++;
}

static bool has_unstarted_threads(const grid_launch *launch) {
    return launch->next_rank < launch->block_threads;
}

static bool has_waiting_threads(const grid_launch *launch) {
    return launch->ready.first || launch->at_barrier.first || launch->asleep.first ||
           launch->waiting_in_warps;
}

static void reset_warps(grid_runner *runner) {
    uint32_t threads = runner->launch.block_threads;
    for (uint32_t first = 0; first < threads; first += WARP_LANES)
        weir__warp_reset(&runner->warps[first / WARP_LANES], threads - first);
}

static bool start_next_block(grid_runner *runner) {
    grid_launch *launch = &runner->launch;
    WEIR__ASSERT(!has_unstarted_threads(launch) && !has_waiting_threads(launch));
    advance(&launch->block_index, launch->grid->grid);
    if (launch->block_index.z == launch->grid->grid[2]) {
        end_launch(launch, CU__SUCCESS);
        return false;
    }
    launch->next_thread = (weir_dim3){0, 0, 0};
    launch->next_rank = 0;
    reset_warps(runner);
    for (shared_array *array = launch->shared; array; array = array->next)
        memset(array->memory, SHARED_POISON, array->bytes);
    return true;
}

static void fiber_main(weir__fiber *base) {
    kernel_fiber *fiber = (kernel_fiber *)((char *)base - offsetof(kernel_fiber, base));
    grid_launch *launch = &fiber->runner->launch;
    const weir__cpu_grid *grid = launch->grid;
    fiber->thread.block_size = (weir_dim3){grid->block[0], grid->block[1], grid->block[2]};
    fiber->thread.grid_size = (weir_dim3){grid->grid[0], grid->grid[1], grid->grid[2]};
    for (;;) {
        fiber->thread.block_index = launch->block_index;
        while (has_unstarted_threads(launch)) {
            fiber->thread.thread_index = launch->next_thread;
            advance(&launch->next_thread, grid->block);
            fiber->rank = launch->next_rank++;
            grid->kernel->run(&fiber->thread, grid->params);
            leave_warp(fiber);
        }
        /* The fiber that ends the block's last thread goes on to the next block. */
        bool next_block_started = !has_waiting_threads(launch) && start_next_block(fiber->runner);
        if (!next_block_started) wait_in(&launch->idle, &fiber->thread);
    }
}

/* Scheduling. This runs on the caller's own stack. */

static kernel_fiber *new_fiber(grid_runner *runner) {
    kernel_fiber *fiber = malloc(sizeof *fiber);
    if (!fiber || !weir__fiber_init(&fiber->base)) {
        free(fiber);
        return NULL;
    }
    fiber->thread.services = &services;
    fiber->runner = runner;
    fiber->next_in_runner = NULL;
    return fiber;
}

static kernel_fiber *available_fiber(grid_runner *runner) {
    grid_launch *launch = &runner->launch;
    if (launch->idle.first) return pop(&launch->idle);
    if (!*launch->unused_fibers) *launch->unused_fibers = new_fiber(runner);
    kernel_fiber *fiber = *launch->unused_fibers;
    if (!fiber) return NULL;
    launch->unused_fibers = &fiber->next_in_runner;
    weir__fiber_restart(&fiber->base, fiber_main);
    return fiber;
}

static void make_ready(grid_launch *launch, fiber_queue *waiters) {
    WEIR__ASSERT(!launch->ready.first && waiters->first);
    launch->ready = *waiters;
    waiters->first = NULL;
}

/* The block's sleepers share one pause, as they would on a GPU. */
static void sleep_together(grid_launch *launch) {
    const weir__cpu_grid *grid = launch->grid;
    if (grid->sleep && !grid->sleep(grid->owner, launch->sleep_ns)) end_launch(launch, CU__SUCCESS);
    launch->sleep_ns = 0;
    make_ready(launch, &launch->asleep);
}

static void schedule(void *data) {
    grid_runner *runner = data;
    grid_launch *launch = &runner->launch;
    while (!launch->ended) {
        if (launch->ready.first) {
            weir__fiber_resume(&pop(&launch->ready)->base);
        } else if (has_unstarted_threads(launch)) {
            kernel_fiber *fiber = available_fiber(runner);
            if (fiber)
                weir__fiber_resume(&fiber->base);
            else
                end_launch(launch, CU__ERROR_OUT_OF_MEMORY);
        } else if (launch->asleep.first) {
            sleep_together(launch);
        } else if (launch->waiting_in_warps) {
            end_launch(launch, CU__ERROR_ILLEGAL_INSTRUCTION); /* deadlock: the other lanes wait elsewhere */
        } else {
            make_ready(launch, &launch->at_barrier); /* every thread is there or has returned */
        }
    }
}

/* One free list serves the whole process, so it holds no more runners than have been in use at once. */

static pthread_mutex_t free_runners_lock = PTHREAD_MUTEX_INITIALIZER;
static grid_runner *free_runners;

static grid_runner *take_free_runner(void) {
    pthread_mutex_lock(&free_runners_lock);
    grid_runner *runner = free_runners;
    if (runner) free_runners = runner->next_free;
    pthread_mutex_unlock(&free_runners_lock);
    return runner;
}

static void put_free_runner(grid_runner *runner) {
    pthread_mutex_lock(&free_runners_lock);
    runner->next_free = free_runners;
    free_runners = runner;
    pthread_mutex_unlock(&free_runners_lock);
}

__attribute__((destructor)) static void destroy_free_runners(void) {
    /* In the child of a fork, the lock may be held by a thread that no longer exists. */
    if (pthread_mutex_trylock(&free_runners_lock) != 0) return;
    while (free_runners) {
        grid_runner *runner = free_runners;
        free_runners = runner->next_free;
        while (runner->fibers) {
            kernel_fiber *fiber = runner->fibers;
            runner->fibers = fiber->next_in_runner;
            weir__fiber_destroy(&fiber->base);
            free(fiber);
        }
        free(runner);
    }
    pthread_mutex_unlock(&free_runners_lock);
}

static void free_shared(grid_launch *launch) {
    while (launch->shared) {
        shared_array *array = launch->shared;
        launch->shared = array->next;
        free(array->memory);
        free(array);
    }
}

cu_result weir__cpu_run_grid(const weir__cpu_grid *grid) {
    for (int axis = 0; axis < 3; axis++)
        if (grid->grid[axis] == 0 || grid->block[axis] == 0 || grid->block[axis] > CPU_MAX_BLOCK_THREADS)
            return CU__ERROR_INVALID_VALUE;
    uint32_t threads = grid->block[0] * grid->block[1] * grid->block[2];
    if (threads > CPU_MAX_BLOCK_THREADS) return CU__ERROR_INVALID_VALUE;

    grid_runner *runner = take_free_runner();
    if (!runner) runner = calloc(1, sizeof *runner);
    if (!runner) return CU__ERROR_OUT_OF_MEMORY;

    runner->launch = (grid_launch){.grid = grid, .block_threads = threads, .unused_fibers = &runner->fibers};
    reset_warps(runner);
    weir__fiber_scope(schedule, runner);
    cu_result result = runner->launch.result;
    free_shared(&runner->launch);
    put_free_runner(runner);
    return result;
}
