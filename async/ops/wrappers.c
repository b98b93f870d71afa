/* The ops that change the setting of one other op: label, shared, bind and uses. */
#include "async/ops/uses.h"
#include "async/plan/op.h"

#include <string.h>

static void destroy(void *object) {
    weir__wrapper_op *wrapper = object;
    const weir_binding *bindings = weir__wrapper_items(&wrapper->op);
    const weir_use *uses = weir__wrapper_items(&wrapper->op);
    for (size_t i = 0; i < wrapper->count; i++) {
        if (wrapper->op.form == WEIR__OP_USES)
            weir_unref(uses[i].buffer);
        else if (bindings[i].arg.type == WEIR_BUFFER)
            weir_unref(bindings[i].arg.as.buffer);
    }
    weir_unref(wrapper->child);
    free(wrapper);
}

/* Wraps `*op` in place, and returns the `extra` bytes after the wrapper. Or leaves an error op there, which
 * has the problem if there is one, and returns NULL. */
static void *wrap(weir_device_op **op, weir__op_form form, size_t extra, weir_error *problem) {
    *op = weir__op_or_error(*op);
    weir_device_op *child = *op;
    if (child->form == WEIR__OP_ERROR) return NULL;
    if (child->size >= WEIR__MAX_OP_SIZE) weir__op_too_large(problem);
    weir__wrapper_op *wrapper =
        problem->status ? NULL : weir__op_new(sizeof *wrapper + extra, form, NULL, destroy);
    if (!wrapper) {
        weir_unref(child);
        *op = problem->status ? weir_op_error(problem) : weir__op_no_memory();
        return NULL;
    }
    /* What is under a shared op is counted as it is lowered, since it appears only once. */
    wrapper->op.size = form == WEIR__OP_SHARED ? 1 : child->size + 1;
    wrapper->child = child;
    wrapper->count = 0;
    *op = &wrapper->op;
    return wrapper + 1;
}

weir_device_op *weir_op_label(weir_device_op *op, const char *label) {
    WEIR__LOCAL_ERROR(problem);
    if (!label) weir_fail(&problem, WEIR_ERR_INVALID, "a label is NULL");
    if (label && op && op->form == WEIR__OP_ERROR) {
        weir_error cause = {0};
        weir_op_status(op, &cause);
        weir_unref(op);
        /* Labels must not push the cause out of the message. */
        bool fits = strlen(label) + strlen(cause.message) + sizeof ": " <= sizeof cause.message;
        weir__propagate(&problem, &cause, fits ? label : NULL);
        return weir_op_error(&problem);
    }
    size_t size = label ? strlen(label) + 1 : 0;
    char *copy = wrap(&op, WEIR__OP_LABEL, size, &problem);
    if (copy && label) memcpy(copy, label, size);
    return op;
}

weir_device_op *weir_op_shared(weir_device_op *op) {
    WEIR__LOCAL_ERROR(problem);
    wrap(&op, WEIR__OP_SHARED, 0, &problem);
    return op;
}

weir_binding weir_bind_buffer(const char *name, weir_buffer *buffer) {
    return weir_bind_scalar(name, weir_arg_buffer(buffer));
}

weir_binding weir_bind_scalar(const char *name, weir_arg value) {
    return (weir_binding){.name = name, .kind = WEIR_BINDS_ARG, .arg = value};
}

weir_binding weir_bind_host(const char *name, void *data, size_t bytes) {
    return (weir_binding){.name = name, .kind = WEIR_BINDS_HOST, .data = data, .bytes = bytes};
}

weir_binding weir_bind_host_const(const char *name, const void *data, size_t bytes) {
    return (weir_binding){.name = name, .kind = WEIR_BINDS_CONST_HOST, .data = data, .bytes = bytes};
}

weir_binding weir_bind_end(void) {
    return (weir_binding){0};
}

static weir_status check_binding(const weir_binding *binding, weir_error *error) {
    if (!binding->name || !binding->kind)
        return WEIR__INVALID(error, "bind: a binding has no name or no value");
    if (binding->kind != WEIR_BINDS_ARG) {
        if (binding->data || !binding->bytes) return WEIR_OK;
        return WEIR__INVALID(error, "bind: the host memory for '%s' is NULL", binding->name);
    }
    if (binding->arg.type != WEIR_BUFFER) return WEIR_OK;
    const weir_buffer *buffer = binding->arg.as.buffer;
    if (buffer && buffer->kind != WEIR__MALFORMED) return WEIR_OK;
    return WEIR__INVALID(error, "bind: the buffer for '%s' is %s%s", binding->name,
                         buffer ? "wrong: " : "NULL", buffer ? buffer->root->problem : "");
}

/* The first name that is not greater than the one before it, or NULL. */
static const char *first_out_of_order(const weir_binding *bindings, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (weir__compare_bindings(&bindings[i - 1], &bindings[i]) >= 0) return bindings[i].name;
    return NULL;
}

/* Returns a name that stands twice, or NULL. Most lists are short and in order, and skip the sort. */
static const char *sort_by_name(weir_binding *bindings, size_t count) {
    if (!first_out_of_order(bindings, count)) return NULL;
    qsort(bindings, count, sizeof *bindings, weir__compare_bindings);
    return first_out_of_order(bindings, count);
}

weir_device_op *weir_op_bind(weir_device_op *op, const weir_binding *bindings, size_t count) {
    WEIR__LOCAL_ERROR(problem);
    if (!bindings && count) weir_fail(&problem, WEIR_ERR_INVALID, "bind: the array of bindings is NULL");
    if (!bindings) count = 0;
    if (count == WEIR_UNTIL_END) {
        count = 0;
        while (bindings[count].kind) count++;
    }
    size_t bytes = count * sizeof *bindings;
    for (size_t i = 0; i < count && !check_binding(&bindings[i], &problem); i++)
        bytes += strlen(bindings[i].name) + 1;
    weir_binding *copies = wrap(&op, WEIR__OP_BIND, bytes, &problem);
    if (!copies) return op;

    char *text = (char *)(copies + count);
    for (size_t i = 0; i < count; i++) {
        copies[i] = bindings[i];
        copies[i].name = text;
        text = stpcpy(text, bindings[i].name) + 1;
        if (copies[i].kind != WEIR_BINDS_ARG) copies[i].arg.type = 0;
        if (copies[i].arg.type == WEIR_BUFFER) weir_ref(copies[i].arg.as.buffer);
    }
    ((weir__wrapper_op *)op)->count = count;
    const char *repeated = sort_by_name(copies, count);
    if (!repeated) return op;
    weir_device_op *failure = weir__op_fail(WEIR_ERR_INVALID, "bind: '%s' is given twice", repeated);
    weir_unref(op);
    return failure;
}

weir_device_op *weir_op_uses(weir_device_op *op, const weir_use *uses) {
    WEIR__LOCAL_ERROR(problem);
    size_t count;
    weir__check_uses(uses, &count, &problem);
    weir_use *copies = wrap(&op, WEIR__OP_USES, count * sizeof *uses, &problem);
    if (!copies) return op;
    for (size_t i = 0; i < count; i++) copies[i] = (weir_use){weir_ref(uses[i].buffer), uses[i].mode};
    ((weir__wrapper_op *)op)->count = count;
    return op;
}
