/* The threads that run tasks. A sleeping kernel keeps its thread but gives up its place among the running,
 * so the pool grows until everything that could make progress on a GPU can do so here.
 *
 * Workers are detached and nothing is torn down at exit, so a process may exit with work pending. */
#include "bindings/cpu/engine/task.h"

#include <signal.h>

enum {
    MAX_RUNNING = 4,
    MAX_IDLE = 8,
    SHORTEST_SLEEP_NS = 20 * 1000, /* Keeps a kernel that polls a flag from hogging the lock. */
};

static struct {
    bool started;
    bool summoned; /* A worker is on its way. It summons the next, so one at a time is enough. */
    size_t running, idle;
    size_t awaiting_turn;
} pool;

static bool room_to_run(void) {
    return pool.running < (weir__cpu_order_is_seeded() ? 1 : MAX_RUNNING);
}

static void stop_running(void) {
    pool.running--;
    if (pool.awaiting_turn) weir__cpu_wake_all(CPU_SIGNAL_TURN);
}

static void record_fault(cu_context device, cu_result fault) {
    if (device->fault) return;
    device->fault = fault;
    weir__cpu_review_held();
    weir__cpu_wake_all(CPU_SIGNAL_FAULT);
}

static bool kernel_sleep(void *owner, uint32_t nanoseconds) {
    cu_context device = ((weir__cpu_task *)owner)->device;
    uint64_t deadline = weir__cpu_now() + (nanoseconds > SHORTEST_SLEEP_NS ? nanoseconds : SHORTEST_SLEEP_NS);

    weir__cpu_lock();
    stop_running();
    weir__cpu_summon_worker();
    do {
        if (!device->fault) weir__cpu_wait(CPU_SIGNAL_FAULT, deadline);
    } while (!device->fault && weir__cpu_now() < deadline);

    pool.awaiting_turn++;
    while (weir__cpu_order_is_seeded() && pool.running) weir__cpu_wait(CPU_SIGNAL_TURN, 0);
    pool.awaiting_turn--;
    pool.running++;
    bool go_on = !device->fault;
    weir__cpu_unlock();
    return go_on;
}

static void kernel_set_condition(void *owner, cu_condition handle, unsigned value) {
    weir__cpu_task *task = owner;
    weir__cpu_conditions *conditions = task->conditions;
    weir__cpu_lock();
    if (conditions && handle - conditions->first_handle < conditions->count)
        conditions->values[handle - conditions->first_handle] = value;
    else
        record_fault(task->device, CU__ERROR_ILLEGAL_ADDRESS);
    weir__cpu_unlock();
}

/* Runs without the lock. */
static cu_result perform(weir__cpu_task *task) {
    if (!task->action) return CU__SUCCESS;
    if (task->action->type != CPU_ACTION_KERNEL) {
        weir__cpu_action_move_data(task->action);
        return CU__SUCCESS;
    }
    weir__cpu_grid grid = task->action->grid;
    grid.sleep = kernel_sleep;
    grid.set_condition = kernel_set_condition;
    grid.owner = task;
    return weir__cpu_run_grid(&grid);
}

static void run(weir__cpu_task *task) {
    cu_context device = task->device;
    pool.running++;
    device->active_tasks++;
    weir__cpu_summon_worker();

    weir__cpu_unlock();
    cu_result fault = perform(task);
    weir__cpu_lock();

    if (fault) record_fault(device, fault);
    device->active_tasks--;
    stop_running();
    if (weir__cpu_device_error(device)) weir__cpu_wake_all(CPU_SIGNAL_PROGRESS);
}

static void *work(void *unused) {
    (void)unused;
    weir__cpu_lock();
    pool.summoned = false;
    for (;;) {
        uint64_t retry_at = 0;
        weir__cpu_task *task = room_to_run() ? weir__cpu_take_ready(&retry_at) : NULL;
        if (task) {
            if (!task->device->fault) run(task);
            task->ran(task);
            continue;
        }
        if (!retry_at && pool.idle >= MAX_IDLE) break;
        pool.idle++;
        weir__cpu_wait(CPU_SIGNAL_WORK, retry_at);
        pool.idle--;
        pool.summoned = false;
    }
    weir__cpu_unlock();
    return NULL;
}

/* The program's signals are not for workers, except those that a kernel's own bug raises. */
static bool start_worker(void) {
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof synchronous / sizeof *synchronous; i++) sigdelset(&blocked, synchronous[i]);

    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    bool started = pthread_create(&thread, NULL, work, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (started) pthread_detach(thread);
    return started;
}

bool weir__cpu_start_workers(void) {
    if (!pool.started) pool.started = pool.summoned = start_worker();
    return pool.started;
}

void weir__cpu_summon_worker(void) {
    if (pool.summoned || !room_to_run() || !weir__cpu_any_ready()) return;
    if (pool.idle) weir__cpu_wake_one(CPU_SIGNAL_WORK);
    pool.summoned = pool.idle || start_worker();
}
