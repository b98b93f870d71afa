#include "core/base/testing_hooks.h"

#include <stdatomic.h>

static atomic_bool hooks_in_use;

void weir__set_testing_hooks_in_use(bool in_use) {
    atomic_store(&hooks_in_use, in_use);
}

bool weir__testing_hooks_are_in_use(void) {
    return atomic_load_explicit(&hooks_in_use, memory_order_relaxed);
}
