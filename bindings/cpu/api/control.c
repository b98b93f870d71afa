#include "bindings/cpu/api/control.h"

#include "bindings/cpu/api/call.h"
#include "bindings/cpu/engine/allocation.h"
#include "bindings/cpu/engine/counters.h"
#include "bindings/cpu/engine/label.h"
#include "bindings/cpu/engine/ready_queue.h"
#include "bindings/cpu/engine/thread_pool.h"

/* Returns false in a forked child, where no work runs and there is nothing to control. */
static bool begin_change(void) {
    if (weir__cpu_forked()) return false;
    weir__cpu_lock();
    return true;
}

/* Any change may let more work run. */
static void end_change(void) {
    weir__cpu_requeue_held();
    weir__cpu_wake_worker();
    weir__cpu_unlock();
}

void weir__cpu_set_seed(uint64_t seed) {
    if (!begin_change()) return;
    weir__cpu_seed_order(seed);
    end_change();
}

bool weir__cpu_hold(const char *label) {
    if (!begin_change()) return true;
    bool added = weir__cpu_add_hold(label);
    end_change();
    return added;
}

void weir__cpu_let_go(const char *label) {
    if (!begin_change()) return;
    weir__cpu_remove_holds(label);
    end_change();
}

bool weir__cpu_fail_label(const char *label) {
    if (!begin_change()) return true;
    bool added = weir__cpu_add_label_failure(label);
    end_change();
    return added;
}

bool weir__cpu_fail_call(uint64_t nth) {
    return weir__cpu_set_failure_countdown(nth) != 0;
}

void weir__cpu_set_memory(size_t bytes) {
    weir__cpu_set_total_bytes(bytes);
}

void weir__cpu_reset_controls(void) {
    weir__cpu_set_failure_countdown(0);
    weir__cpu_set_total_bytes(0);
    if (!begin_change()) return;
    weir__cpu_seed_order(0);
    weir__cpu_clear_patterns();
    end_change();
}

uint64_t weir__cpu_stalls(void) {
    return weir__cpu_stall_count();
}

size_t weir__cpu_live_objects(void) {
    return weir__cpu_object_count();
}
