#include "bindings/cpu/engine/thread_pool.h"

#include "bindings/cpu/engine/context.h"
#include "bindings/cpu/engine/ready_queue.h"

#include <pthread.h>
#include <signal.h>

enum {
    MAX_RUNNING_WORKERS = 4,
    MAX_IDLE_WORKERS = 8,
    MIN_SLEEP_NS = 20 * 1000, /* Keeps a kernel that polls a flag from hogging the lock. */
};

static struct {
    bool started;
    bool wakeup_pending; /* A worker is waking or starting. It wakes the next, so one at a time is enough. */
    size_t running, idle;
    size_t resuming; /* Workers whose kernel has slept, and waits to run again. */
} pool;

static bool has_room_to_run(void) {
    size_t max_running = weir__cpu_order_is_seeded() ? 1 : MAX_RUNNING_WORKERS;
    return pool.running < max_running;
}

static void stop_running(void) {
    WEIR__ASSERT(pool.running > 0);
    pool.running--;
    if (pool.resuming) weir__cpu_wake_all(CPU_CONDVAR_WORKER_STOPPED);
}

static void record_fault(cu_context context, cu_result fault) {
    if (context->fault) return;
    context->fault = fault;
    weir__cpu_requeue_held();
    weir__cpu_wake_all(CPU_CONDVAR_FAULT);
}

bool weir__cpu_task_sleep(weir__cpu_task *task, uint32_t nanoseconds) {
    cu_context context = task->context;
    if (nanoseconds < MIN_SLEEP_NS) nanoseconds = MIN_SLEEP_NS;
    uint64_t deadline = weir__cpu_now() + nanoseconds;

    weir__cpu_lock();
    WEIR__ASSERT(task->state == CPU_TASK_TAKEN);
    stop_running();
    weir__cpu_wake_worker();
    while (!context->fault) {
        weir__cpu_wait(CPU_CONDVAR_FAULT, deadline);
        if (weir__cpu_now() >= deadline) break;
    }

    pool.resuming++;
    while (weir__cpu_order_is_seeded() && pool.running) weir__cpu_wait(CPU_CONDVAR_WORKER_STOPPED, 0);
    pool.resuming--;
    pool.running++;
    bool faulted = context->fault != CU__SUCCESS;
    weir__cpu_unlock();
    return !faulted;
}

void weir__cpu_task_set_condition(weir__cpu_task *task, cu_condition handle, unsigned value) {
    weir__cpu_conditions *conditions = task->conditions;
    weir__cpu_lock();
    WEIR__ASSERT(task->state == CPU_TASK_TAKEN);
    if (conditions && handle - conditions->first_handle < conditions->count)
        conditions->values[handle - conditions->first_handle] = value;
    else
        record_fault(task->context, CU__ERROR_ILLEGAL_ADDRESS);
    weir__cpu_unlock();
}

/* Drops the lock while the action runs. */
static void run_action(weir__cpu_task *task) {
    cu_context context = task->context;
    pool.running++;
    context->active_tasks++;
    weir__cpu_wake_worker();

    weir__cpu_unlock();
    cu_result fault = CU__SUCCESS;
    if (task->action) fault = task->action->run(task->action, task);
    weir__cpu_lock();

    if (fault) record_fault(context, fault);
    WEIR__ASSERT(context->active_tasks > 0);
    context->active_tasks--;
    stop_running();
    if (weir__cpu_context_error(context)) weir__cpu_wake_all(CPU_CONDVAR_PROGRESS);
}

static void run_task(weir__cpu_task *task) {
    if (!task->context->fault) run_action(task);
    WEIR__ASSERT(task->state == CPU_TASK_TAKEN);
    task->state = CPU_TASK_IDLE;
    task->on_finished(task);
}

static void *worker_main(void *unused) {
    (void)unused;
    weir__cpu_lock();
    pool.wakeup_pending = false;
    for (;;) {
        uint64_t retry_at = 0;
        weir__cpu_task *task = has_room_to_run() ? weir__cpu_take_ready(&retry_at) : NULL;
        if (task) {
            run_task(task);
            continue;
        }
        if (!retry_at && pool.idle >= MAX_IDLE_WORKERS) break;
        pool.idle++;
        weir__cpu_wait(CPU_CONDVAR_TASK_READY, retry_at);
        pool.idle--;
        pool.wakeup_pending = false;
    }
    weir__cpu_unlock();
    return NULL;
}

/* Workers block the program's signals, except those that a bug in a kernel raises. */
static bool start_worker(void) {
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof synchronous / sizeof *synchronous; i++) sigdelset(&blocked, synchronous[i]);

    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    bool started = pthread_create(&thread, NULL, worker_main, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (started) pthread_detach(thread);
    return started;
}

bool weir__cpu_start_pool(void) {
    WEIR__ASSERT(weir__cpu_holds_lock());
    if (!pool.started) {
        pool.started = start_worker();
        pool.wakeup_pending = pool.started;
    }
    return pool.started;
}

void weir__cpu_wake_worker(void) {
    WEIR__ASSERT(weir__cpu_holds_lock());
    if (pool.wakeup_pending || !has_room_to_run() || !weir__cpu_any_ready()) return;
    if (pool.idle) {
        weir__cpu_wake_one(CPU_CONDVAR_TASK_READY);
        pool.wakeup_pending = true;
    } else {
        pool.wakeup_pending = start_worker();
    }
}
