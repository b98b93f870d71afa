#include "async/ops/fail_if.h"

#include "async/plan/leaf.h"
#include "async/sched/staging.h"
#include "core/memory/buffer_check.h"

#include <weir/control.h>

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    weir_device_op op;
    weir_buffer *code;
    size_t count;
    const char *messages[]; /* their text follows */
} fail_if_op;

typedef struct {
    weir__staged staged;
    weir__resource *staging; /* where the code is copied to */
} check_state;

static weir__resource *staging_of(const weir__step *check) {
    return ((const check_state *)check->state)->staging;
}

void weir__stage_code(const weir__step *check, weir__values *values, cu_address staging) {
    values->addresses[staging_of(check)->index] = staging;
}

/* A graph's labels go inside those of its replay, as they would if its op stood there. */
__attribute__((cold)) static void fail(weir__step *step, const weir__step *check, uint32_t code) {
    const fail_if_op *op = (const fail_if_op *)check->op;
    weir_error cause = {0}, error = {0};
    if (code <= op->count)
        weir_fail(&cause, WEIR_ERR_INVALID, "%s", op->messages[code - 1]);
    else
        weir_fail(&cause, WEIR_ERR_INVALID, "fail_if: the code is %" PRIu32 ", which has no message", code);

    const char *label = check->label ? check->label : step->label;
    char path[sizeof error.message];
    if (step != check && step->label && check->label) {
        snprintf(path, sizeof path, "%s/%s", step->label, check->label);
        label = path;
    }
    weir__propagate(&error, &cause, label);
    weir__step_defer_failure(step, &error);
}

void weir__read_code(weir__step *step, const weir__step *check, const weir__values *values) {
    const uint32_t *code = weir__pointer(weir__base_address(staging_of(check), values));
    if (*code) fail(step, check, *code);
}

static void make_command(const weir__step *step, const weir__values *values, weir__command *command) {
    weir__command_copy(command, weir__base_address(staging_of(step), values),
                       weir__address(step->accesses, values), WEIR__CODE_BYTES);
}

static bool acquire_staging(weir__step *step) {
    check_state *state = step->state;
    if (!weir__staging_acquire(step, WEIR__CODE_BYTES)) return false;
    state->staging->address = state->staged.block;
    return true;
}

static bool finish(weir__step *step) {
    weir__read_code(step, step, NULL);
    return true;
}

static void release_staging(weir__step *step) {
    weir__staging_release(step, WEIR__CODE_BYTES);
}

static const weir__step_kind check_step = {.name = "fail_if",
                                           .work = WEIR__CHECKS,
                                           .freezable = true,
                                           .command = make_command,
                                           .prepare = acquire_staging,
                                           .finish = finish,
                                           .release = release_staging};

static weir_status lower(const weir_device_op *op, weir__lowering *lowering) {
    /* Frozen, each iteration would overwrite the code of the one before. */
    if (lowering->at.body_depth)
        return WEIR__FAIL(&lowering->error, WEIR_ERR_UNSUPPORTED,
                          "fail_if cannot be in the body of control flow: put it after that op");
    weir__access access;
    if (weir__resolve(lowering, ((const fail_if_op *)op)->code, WEIR__READ, "the code", &access))
        return weir__lower_fail_in(lowering, "fail_if");
    weir__resource *staging = weir__new_staging_resource(lowering, WEIR__CODE_BYTES);
    if (!staging) return lowering->error.status;
    weir__step *step = weir__add_step(lowering, &check_step, op, &access, 1, sizeof(check_state));
    if (step) ((check_state *)step->state)->staging = staging;
    return lowering->error.status;
}

static void destroy(void *object) {
    weir_unref(((fail_if_op *)object)->code);
    free(object);
}

static weir_status check_arguments(const weir_buffer *code, const char *const *messages, size_t count,
                                   weir_error *error) {
    weir_status status = weir__check_buffer(code, WEIR__READ, "fail_if: the code", error);
    if (status) return status;
    if (code->type != WEIR_U32 || code->count != 1)
        return WEIR__INVALID(error, "fail_if: the code is %s[%zu], expected one u32",
                             weir_type_name(code->type), code->count);
    if (count && !messages) return WEIR__INVALID(error, "fail_if: the array of %zu messages is NULL", count);
    for (size_t i = 0; i < count; i++)
        if (!messages[i]) return WEIR__INVALID(error, "fail_if: messages[%zu] is NULL", i);
    return WEIR_OK;
}

weir_device_op *weir_op_fail_if(weir_buffer *code, const char *const *messages, size_t count) {
    WEIR__LOCAL_ERROR(error);
    if (check_arguments(code, messages, count, &error)) return weir_op_error(&error);
    size_t bytes = sizeof(fail_if_op) + count * sizeof *messages;
    for (size_t i = 0; i < count; i++) bytes += strlen(messages[i]) + 1;
    fail_if_op *op = weir__op_new(bytes, WEIR__OP_LEAF, lower, destroy);
    if (!op) return weir__op_no_memory();
    op->code = weir_ref(code);
    op->count = count;
    char *text = (char *)&op->messages[count];
    for (size_t i = 0; i < count; i++) {
        size_t size = strlen(messages[i]) + 1;
        op->messages[i] = memcpy(text, messages[i], size);
        text += size;
    }
    return &op->op;
}
