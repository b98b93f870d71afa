#include "async/plan/leaf.h"
#include "core/memory/buffer_check.h"

typedef struct {
    weir_device_op op;
    weir_buffer *to;
    weir_arg value;
} fill_op;

static void make_command(const weir__step *step, const weir__values *values, weir__command *command) {
    const fill_op *fill = (const fill_op *)step->op;
    weir__command_fill(command, weir__address(step->accesses, values), fill->to->bytes, fill->value);
}

static weir_status lower_fill(const weir_device_op *op, weir__lowering *lowering) {
    static const weir__step_kind kind = {
        .name = "fill", .work = WEIR__FILLS, .freezable = true, .command = make_command};
    weir__access access;
    if (weir__resolve(lowering, ((const fill_op *)op)->to, WEIR__WRITE, "to", &access))
        return weir__lower_fail_in(lowering, "fill");
    weir__add_step(lowering, &kind, op, &access, 1, 0);
    return lowering->error.status;
}

static void destroy_fill(void *object) {
    weir_unref(((fill_op *)object)->to);
    free(object);
}

weir_device_op *weir_op_fill(weir_buffer *to, weir_arg value) {
    WEIR__LOCAL_ERROR(error);
    if (weir__check_fill(to, value, &error)) return weir_op_error(&error);
    fill_op *fill = weir__op_new(sizeof *fill, WEIR__OP_LEAF, lower_fill, destroy_fill);
    if (!fill) return weir__op_no_memory();
    fill->to = weir_ref(to);
    fill->value = value;
    return &fill->op;
}
