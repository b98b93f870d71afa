#pragma once

#include "async/plan/plan.h"

#include <weir/runtime.h>

/* A higher layer's view of each submission. It is a member of whatever that layer keeps for the runtime. */
typedef struct weir__plan_hook {
    /* Called on the loop's thread with a plan that has been ordered, but has not begun. It may make the
     * plan's steps a group; see group.h. It is not called while a trace or a custom policy needs to see each
     * step. */
    void (*offer)(struct weir__plan_hook *hook, weir__plan *plan);
    /* Called once the runtime has one more context, at this index. */
    void (*add_context)(struct weir__plan_hook *hook, weir_context *context, size_t index);
    /* For the counters that the runtime does not keep itself. Any thread. */
    uint64_t (*counter)(const struct weir__plan_hook *hook, weir_runtime_counter_id counter);
    /* Called once, on the thread that frees the runtime, while its contexts and its staging live. */
    void (*destroy)(struct weir__plan_hook *hook);
} weir__plan_hook;
