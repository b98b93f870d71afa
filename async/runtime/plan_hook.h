#pragma once

#include "async/plan/plan.h"

/* A higher layer's view of each submission. It is a member of whatever that layer keeps for the runtime. */
typedef struct weir__plan_hook {
    /* Called on the loop's thread with a plan that has been lowered, but not yet claimed or ordered. It may
     * read the plan, and change its steps. A failure refuses the submission. It must not call the runtime. */
    weir_status (*offer)(struct weir__plan_hook *hook, weir__plan *plan, weir_error *error);
    /* Called once, on the thread that frees the runtime, while its contexts live. */
    void (*destroy)(struct weir__plan_hook *hook);
} weir__plan_hook;
