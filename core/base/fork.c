#include "core/base/fork.h"

#include "core/base/error.h"

#include <pthread.h>
#include <stdatomic.h>

static atomic_bool forked;

static void note_fork(void) {
    atomic_store(&forked, true);
}

static void register_handler(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

void weir__watch_for_fork(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handler);
}

bool weir__forked(void) {
    return atomic_load_explicit(&forked, memory_order_relaxed);
}

weir_status weir__check_fork(weir_error *error) {
    if (!weir__forked()) return WEIR_OK;
    return WEIR__FAIL(
        error, WEIR_ERR_UNSUPPORTED,
        "this process was forked after its parent had used weir, and CUDA does not survive that: "
        "fork before the first call, or exec");
}
