/* If, while and repeat. The body is lowered once with the op, to check it and to learn what it touches. A
 * freeze makes nodes of those steps. An eager run starts a child run for each iteration, and reads the value
 * on the host. */
#include "async/plan/effects.h"
#include "async/plan/leaf.h"
#include "async/sched/child_run.h"
#include "core/memory/buffer_check.h"

#include <weir/control.h>

static const char *const names[] = {[WEIR__IF] = "if", [WEIR__WHILE] = "while", [WEIR__REPEAT] = "repeat"};

typedef struct {
    weir_device_op op;
    weir__control_form form;
    weir_buffer *value;
    weir_buffer *counter; /* a temp, in which a frozen repeat counts down */
    weir_device_op *body;
} control_op;

typedef struct {
    weir__control control;
    const weir__scope *scope;
    bool started;        /* the value has been read once */
    uint32_t value;      /* where the child run reads it to */
    uint32_t iterations; /* begun so far */
} control_state;

static weir_device_op *read_value(const control_op *op, control_state *state) {
    WEIR_AUTO weir_buffer *on_host = weir_host(op->value->type, &state->value, 1);
    return on_host ? weir_op_copy(on_host, op->value) : weir__op_no_memory();
}

static bool must_iterate(const control_state *state) {
    switch (state->control.form) {
    case WEIR__IF: return state->value && !state->iterations;
    case WEIR__WHILE: return state->value;
    default: return state->iterations < state->value;
    }
}

/* It is called again after each child run. */
static bool start_next_child(weir__step *step) {
    const control_op *op = (const control_op *)step->op;
    control_state *state = step->state;
    weir_device_op *next;
    if (!state->started) {
        state->started = true;
        next = read_value(op, state);
    } else if (must_iterate(state)) {
        state->iterations++;
        next = weir_ref(op->body);
        if (op->form == WEIR__WHILE) next = WEIR_ALL(next, read_value(op, state));
    } else {
        return true;
    }
    weir__start_child_run(step, next, state->scope, UINT64_MAX); /* no buffer counts as new */
    return false;
}

static const weir__step_kind control_step = {.name = "control flow",
                                             .on_host = true,
                                             .runs_children = true,
                                             .freezable = true,
                                             .is_control = true,
                                             .prepare = start_next_child};

static size_t count_accesses(const weir__step_list *body) {
    size_t count = 0;
    for (const weir__step *step = body->first; step; step = step->next) count += step->access_count;
    return count;
}

/* Hands the body's accesses over to the step around it. */
static void move_accesses(const weir__step_list *body, weir__access *next) {
    for (const weir__step *step = body->first; step; step = step->next) {
        for (uint32_t i = 0; i < step->access_count; i++, next++) {
            *next = step->accesses[i];
            next->mode = weir__mode_in_body(step->plan, next->mode);
            next->resource->pending_accesses--;
            if (next->resource->first_step == step) next->resource->first_step = NULL;
        }
    }
}

static weir_status lower(const weir_device_op *leaf, weir__lowering *lowering) {
    const control_op *op = (const control_op *)leaf;
    weir__access own[2];
    size_t own_count = op->counter && weir__is_freezing(lowering->plan) ? 2 : 1;
    weir_status status = weir__resolve(lowering, op->value, WEIR__READ, "the value", &own[0]);
    if (!status && own_count == 2)
        status = weir__resolve(lowering, op->counter, WEIR__WRITE | WEIR__SCRATCH, "the counter", &own[1]);
    if (status) return weir__lower_fail_in(lowering, names[op->form]);

    weir__step_list body = {0};
    if (weir__lower_body(lowering, op->body, &body)) return lowering->error.status;
    size_t count = own_count + count_accesses(&body);
    weir__access *accesses = weir__lower_alloc(lowering, count * sizeof *accesses);
    if (!accesses) return WEIR_ERR_NO_MEMORY;
    for (size_t i = 0; i < own_count; i++) accesses[i] = own[i];
    move_accesses(&body, accesses + own_count);

    weir__step *step = weir__add_step(lowering, &control_step, leaf, accesses, count, sizeof(control_state));
    if (step)
        *(control_state *)step->state =
            (control_state){.control = {op->form, body}, .scope = weir__child_scope(lowering, step)};
    return lowering->error.status;
}

static void destroy(void *object) {
    control_op *op = object;
    weir_unref(op->value);
    weir_unref(op->counter);
    weir_unref(op->body);
    free(op);
}

static weir_status check_value(weir__control_form form, const weir_buffer *value, weir_error *error) {
    weir_error cause = {0};
    if (weir__check_buffer(value, WEIR__READ, "the value", &cause))
        return weir__propagate(error, &cause, names[form]);
    if (value->count == 1 && (value->type == WEIR_U32 || (value->type == WEIR_I32 && form != WEIR__REPEAT)))
        return WEIR_OK;
    return WEIR__INVALID(error, "%s: the value is %s[%zu], expected one u32%s", names[form],
                         weir_type_name(value->type), value->count, form == WEIR__REPEAT ? "" : " or i32");
}

static weir_device_op *new_control(weir__control_form form, weir_buffer *value, weir_device_op *body) {
    weir_error error = {0};
    if (!weir_op_status(body, &error) && !check_value(form, value, &error) && body->size >= WEIR__MAX_OP_SIZE)
        weir__op_too_large(&error);
    control_op *op = error.status ? NULL : weir__op_new(sizeof *op, WEIR__OP_LEAF, lower, destroy);
    if (!op) {
        weir_unref(body);
        return error.status ? weir_op_error(&error) : weir__op_no_memory();
    }
    op->op.size += body->size;
    op->form = form;
    op->value = weir_ref(value);
    op->body = body;
    op->counter = form == WEIR__REPEAT ? weir_temp(WEIR_U32, 1) : NULL;
    if (op->counter || form != WEIR__REPEAT) return &op->op;
    weir_unref(&op->op);
    return weir__op_no_memory();
}

weir_device_op *weir_op_if(weir_buffer *condition, weir_device_op *body) {
    return new_control(WEIR__IF, condition, body);
}

weir_device_op *weir_op_while(weir_buffer *condition, weir_device_op *body) {
    return new_control(WEIR__WHILE, condition, body);
}

weir_device_op *weir_op_repeat(weir_buffer *count, weir_device_op *body) {
    return new_control(WEIR__REPEAT, count, body);
}
