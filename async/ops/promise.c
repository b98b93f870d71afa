/* Promises, and the op that waits for one. Ops hold the promise's cell and not its handle, so that the
 * program letting go of the handle can be told from the ops doing so. */
#include "async/sched/run.h"

typedef struct {
    weir__object object;
    pthread_mutex_t lock;
    bool settled;
    weir_error outcome;
    weir__link waiters;
} cell;

struct weir_promise {
    weir__object object;
    cell *cell;
};

typedef struct {
    weir_device_op op;
    cell *cell;
} wait_op;

typedef struct {
    weir__message message; /* its link is in the cell's waiters until it is posted */
    weir__step *step;
} waiter;

static weir_status settle(cell *shared, const char *rejection, weir_error *error) {
    pthread_mutex_lock(&shared->lock);
    bool first = !shared->settled;
    if (first && rejection)
        weir_fail(&shared->outcome, WEIR_ERR_USER, "a promise was rejected: %s", rejection);
    shared->settled = true;
    for (waiter *waiting; (waiting = WEIR__FIRST(&shared->waiters, waiter, message.link));) {
        weir__list_remove(&waiting->message.link);
        weir__inbox_post(&waiting->step->plan->runtime->inbox, &waiting->message);
    }
    pthread_mutex_unlock(&shared->lock);
    return first ? WEIR_OK : WEIR__INVALID(error, "the promise is already settled");
}

static void destroy_cell(void *object) {
    pthread_mutex_destroy(&((cell *)object)->lock);
    free(object);
}

static void destroy_promise(void *object) {
    weir_promise *promise = object;
    if (promise->cell && !weir__forked())
        settle(promise->cell, "it was released without being resolved", NULL);
    weir_handle_unref(promise->cell);
    free(promise);
}

weir_promise *weir_promise_new(weir_error *error) {
    weir_promise *promise = weir__object_new(sizeof *promise, destroy_promise, error);
    if (!promise || !(promise->cell = weir__object_new(sizeof(cell), destroy_cell, error))) {
        weir_unref(promise);
        return NULL;
    }
    pthread_mutex_init(&promise->cell->lock, NULL);
    weir__list_init(&promise->cell->waiters);
    return promise;
}

weir_status weir_promise_resolve(weir_promise *promise, weir_error *error) {
    return promise ? settle(promise->cell, NULL, error) : WEIR__INVALID(error, "the promise is NULL");
}

weir_status weir_promise_reject(weir_promise *promise, const char *why, weir_error *error) {
    return promise ? settle(promise->cell, why ? why : "no reason was given", error)
                   : WEIR__INVALID(error, "the promise is NULL");
}

static cell *cell_of(const weir__step *step) {
    return ((const wait_op *)step->op)->cell;
}

static void receive(weir__message *message) {
    weir__step_resume(WEIR__CONTAINER(message, waiter, message)->step);
}

static bool prepare(weir__step *step) {
    cell *shared = cell_of(step);
    waiter *waiting = step->state;
    pthread_mutex_lock(&shared->lock);
    bool settled = shared->settled;
    if (!settled) {
        *waiting = (waiter){.message.receive = receive, .step = step};
        weir__list_append(&shared->waiters, &waiting->message.link);
    }
    pthread_mutex_unlock(&shared->lock);
    if (!settled)
        weir__step_hold(step, WEIR__AWAITING, NULL);
    else if (shared->outcome.status)
        weir__step_fail(step, &shared->outcome);
    return settled && !shared->outcome.status;
}

static bool abandon(weir__step *step) {
    cell *shared = cell_of(step);
    pthread_mutex_lock(&shared->lock);
    bool posted = shared->settled;
    if (!posted) weir__list_remove(&((waiter *)step->state)->message.link);
    pthread_mutex_unlock(&shared->lock);
    return !posted;
}

static weir_status lower(const weir_device_op *op, weir__lowering *lowering) {
    static const weir__step_kind kind = {
        .name = "a wait", .on_host = true, .prepare = prepare, .abandon = abandon};
    weir__add_step(lowering, &kind, op, NULL, 0, sizeof(waiter));
    return lowering->error.status;
}

static void destroy_op(void *object) {
    weir_handle_unref(((wait_op *)object)->cell);
    free(object);
}

weir_device_op *weir_op_wait_promise(weir_promise *promise) {
    if (!promise) return weir__op_fail(WEIR_ERR_INVALID, "wait: the promise is NULL");
    wait_op *wait = weir__op_new(sizeof *wait, WEIR__OP_LEAF, lower, destroy_op);
    if (!wait) return weir__op_no_memory();
    wait->cell = weir_handle_ref(promise->cell);
    return &wait->op;
}
