/* Promises, and the op that waits for one. Ops hold the promise's shared state and not its handle, so that
 * the handle's release can reject the promise while ops still wait. */
#include <weir/host_op.h>

#include "async/plan/leaf.h"
#include "async/sched/kind.h"
#include "async/sched/run.h"

typedef struct {
    weir__object object;
    pthread_mutex_t lock;
    bool settled;
    weir_error outcome;
    weir__link waiters;
} promise_state;

struct weir_promise {
    weir__object object;
    promise_state *state;
};

typedef struct {
    weir_device_op op;
    promise_state *state;
} wait_op;

typedef struct {
    weir__link link; /* in the state's waiters, until the promise is settled */
    weir__message settled;
    weir__step *step;
} waiter;

static weir_status settle(promise_state *shared, const char *rejection, weir_error *error) {
    pthread_mutex_lock(&shared->lock);
    bool first = !shared->settled;
    if (first && rejection)
        weir_fail(&shared->outcome, WEIR_ERR_USER, "a promise was rejected: %s", rejection);
    shared->settled = true;
    while (!weir__list_empty(&shared->waiters)) {
        waiter *waiting = WEIR__CONTAINER(shared->waiters.next, waiter, link);
        weir__list_remove(&waiting->link);
        weir__inbox_post(&weir__scheduler_of(waiting->step)->loop->inbox, &waiting->settled);
    }
    pthread_mutex_unlock(&shared->lock);
    return first ? WEIR_OK : WEIR__INVALID(error, "the promise is already settled");
}

static void destroy_state(void *object) {
    pthread_mutex_destroy(&((promise_state *)object)->lock);
    free(object);
}

static void destroy_promise(void *object) {
    weir_promise *promise = object;
    if (promise->state && !weir__forked())
        settle(promise->state, "it was released without being resolved", NULL);
    weir_handle_unref(promise->state);
    free(promise);
}

weir_promise *weir_promise_new(weir_error *error) {
    weir_promise *promise = weir__object_new(sizeof *promise, destroy_promise, error);
    if (!promise) return NULL;
    promise->state = weir__object_new(sizeof *promise->state, destroy_state, error);
    if (!promise->state) {
        weir_unref(promise);
        return NULL;
    }
    pthread_mutex_init(&promise->state->lock, NULL);
    weir__list_init(&promise->state->waiters);
    return promise;
}

weir_status weir_promise_resolve(weir_promise *promise, weir_error *error) {
    if (!promise) return WEIR__INVALID(error, "the promise is NULL");
    return settle(promise->state, NULL, error);
}

weir_status weir_promise_reject(weir_promise *promise, const char *why, weir_error *error) {
    if (!promise) return WEIR__INVALID(error, "the promise is NULL");
    return settle(promise->state, why ? why : "no reason was given", error);
}

static promise_state *state_of(const weir__step *step) {
    return ((const wait_op *)step->op)->state;
}

static void receive(weir__message *message) {
    weir__step_resume(WEIR__CONTAINER(message, waiter, settled)->step);
}

static bool prepare(weir__step *step) {
    promise_state *shared = state_of(step);
    waiter *waiting = step->state;
    pthread_mutex_lock(&shared->lock);
    bool settled = shared->settled;
    if (!settled) {
        waiting->step = step;
        weir__message_init(&waiting->settled, receive);
        weir__list_init(&waiting->link);
        weir__list_append(&shared->waiters, &waiting->link);
    }
    pthread_mutex_unlock(&shared->lock);
    if (!settled)
        weir__step_wait_external(step);
    else if (shared->outcome.status)
        weir__step_fail(step, &shared->outcome);
    return settled && !shared->outcome.status;
}

static bool abandon(weir__step *step) {
    promise_state *shared = state_of(step);
    pthread_mutex_lock(&shared->lock);
    bool posted = shared->settled;
    if (!posted) weir__list_remove(&((waiter *)step->state)->link);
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
    weir_handle_unref(((wait_op *)object)->state);
    free(object);
}

weir_device_op *weir_op_wait_promise(weir_promise *promise) {
    if (!promise) return weir__op_fail(WEIR_ERR_INVALID, "wait: the promise is NULL");
    wait_op *wait = weir__op_new(sizeof *wait, WEIR__OP_LEAF, lower, destroy_op);
    if (!wait) return weir__op_no_memory();
    wait->state = weir_handle_ref(promise->state);
    return &wait->op;
}
