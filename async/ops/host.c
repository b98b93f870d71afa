/* Host functions, on the loop and on libuv's pool, and and_then. */
#include "async/ops/function.h"
#include "async/sched/child_run.h"
#include "async/sched/step.h"

#include <string.h>

typedef struct {
    weir__function_op head;
    union {
        weir_host_function *host;
        weir_next_function *next;
    };
} host_op;

/* It is not in the run's arena, since libuv keeps it until the loop runs again. */
typedef struct {
    uv_work_t request;
    atomic_bool taken; /* by the pool's thread, or by a cancel, whichever comes first */
    weir__step *step;
} pool_request;

typedef struct {
    weir__host_work work;

    /* On the pool. */
    pool_request *queued; /* NULL once libuv has finished with it */
    weir__message returned;
    weir_error *error;

    /* For and_then. */
    const weir__scope *scope;
    bool called;
} host_state;

static weir_status call_function(weir__step *step, weir_error *error) {
    const host_op *op = (const host_op *)step->op;
    weir_status returned = op->host(op->head.data, weir__host_pointers(step, sizeof(host_state)), error);
    return weir__function_result(returned, error, "a host function");
}

static void after_function(weir__step *step, const weir_error *error) {
    if (error->status) weir__step_fail(step, error);
    step->prepared = !error->status;
    weir__step_resume(step);
}

static void call_on_loop(weir__step *step) {
    weir_error error = {0};
    call_function(step, &error);
    after_function(step, &error);
}

static bool prepare_on_loop(weir__step *step) {
    weir__step_call(step, call_on_loop);
    return false;
}

static void receive_result(weir__message *message) {
    host_state *state = WEIR__CONTAINER(message, host_state, returned);
    after_function(state->work.step, state->error);
}

/* The result goes by the inbox and not by libuv's callback, which a blocking wait would never get. */
static void work_on_pool(uv_work_t *request) {
    pool_request *queued = WEIR__CONTAINER(request, pool_request, request);
    if (atomic_exchange(&queued->taken, true)) return;
    weir__step *step = queued->step;
    host_state *state = step->state;
    call_function(step, state->error);
    weir__inbox_post(&weir__scheduler_of(step)->loop->inbox, &state->returned);
}

static void free_request(uv_work_t *request, int status) {
    (void)status;
    pool_request *queued = WEIR__CONTAINER(request, pool_request, request);
    if (request->data) ((host_state *)request->data)->queued = NULL;
    free(queued);
}

static void forget_request(weir__step *step) {
    host_state *state = step->state;
    if (state->queued) state->queued->request.data = NULL;
}

static bool prepare_on_pool(weir__step *step) {
    host_state *state = step->state;
    state->work.step = step;
    weir__message_init(&state->returned, receive_result);
    state->error = WEIR__TAKE(&step->plan->arena, weir_error, 1);
    if (state->error) state->queued = weir__malloc(sizeof *state->queued);
    if (!state->queued) {
        weir__step_fail_no_memory(step);
        return false;
    }
    *state->error = (weir_error){0};
    *state->queued = (pool_request){.request.data = state, .step = step};
    weir__step_wait_external(step);
    uv_queue_work(weir__scheduler_of(step)->loop->uv, &state->queued->request, work_on_pool, free_request);
    return false;
}

static bool abandon_on_pool(weir__step *step) {
    pool_request *queued = ((host_state *)step->state)->queued;
    if (queued && !atomic_exchange(&queued->taken, true)) {
        uv_cancel((uv_req_t *)&queued->request);
        return true;
    }
    weir__step_set_phase(step, WEIR__ON_HOST); /* it has started, so the callback must wait for it */
    return false;
}

static void call_next(weir__step *step) {
    host_state *state = step->state;
    const host_op *op = (const host_op *)step->op;
    uint64_t first_new_buffer = weir__buffers_created();
    state->called = true;
    weir_device_op *next = op->next(op->head.data, weir__host_pointers(step, sizeof *state));
    if (next)
        weir__start_child_run(step, next, state->scope, first_new_buffer);
    else
        weir__step_resume(step);
}

static bool prepare_next(weir__step *step) {
    if (((host_state *)step->state)->called) return true;
    weir__step_call(step, call_next);
    return false;
}

static weir_status lower_on_loop(const weir_device_op *op, weir__lowering *lowering) {
    static const weir__step_kind kind = {
        .name = "a host function", .on_host = true, .prepare = prepare_on_loop};
    weir__add_function_step(lowering, &kind, op, sizeof(host_state));
    return lowering->error.status;
}

static weir_status lower_on_pool(const weir_device_op *op, weir__lowering *lowering) {
    static const weir__step_kind kind = {.name = "a host function",
                                         .on_host = true,
                                         .prepare = prepare_on_pool,
                                         .abandon = abandon_on_pool,
                                         .release = forget_request};
    weir__add_function_step(lowering, &kind, op, sizeof(host_state));
    return lowering->error.status;
}

static weir_status lower_next(const weir_device_op *op, weir__lowering *lowering) {
    static const weir__step_kind kind = {
        .name = "and_then", .on_host = true, .runs_children = true, .prepare = prepare_next};
    weir__step *step = weir__add_function_step(lowering, &kind, op, sizeof(host_state));
    if (step) ((host_state *)step->state)->scope = weir__child_scope(lowering, step);
    lowering->plan->has_continuations = true;
    /* What it returns may have any of these slots. */
    for (const weir__bind_scope *bind = lowering->at.scope->bind; bind; bind = bind->outer)
        memset(bind->used, true, bind->count * sizeof(bool));
    return lowering->error.status;
}

static weir_device_op *new_host_op(weir__lower_leaf *lower, weir_host_function *function,
                                   const weir_function_options *options) {
    weir_device_op *op = weir__function_op_new(sizeof(host_op), lower, function != NULL, options);
    if (op->form == WEIR__OP_LEAF) ((host_op *)op)->host = function;
    return op;
}

weir_device_op *weir_op_host(weir_host_function *function, const weir_function_options *options) {
    return new_host_op(lower_on_loop, function, options);
}

weir_device_op *weir_op_host_on_pool(weir_host_function *function, const weir_function_options *options) {
    return new_host_op(lower_on_pool, function, options);
}

weir_device_op *weir_op_and_then(weir_device_op *op, weir_next_function *function,
                                 const weir_function_options *options) {
    weir_device_op *next = weir__function_op_new(sizeof(host_op), lower_next, function != NULL, options);
    if (next->form == WEIR__OP_LEAF) ((host_op *)next)->next = function;
    return WEIR_THEN(op, next);
}
