/* Error ops, and the combinators. */
#include "async/plan/op.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    weir_device_op op;
    weir_error error;
} error_op;

void *weir__op_new(size_t bytes, weir__op_form form, weir__lower_leaf *lower, void (*destroy)(void *op)) {
    weir_device_op *op = weir__small_alloc(bytes);
    if (!op) return NULL;
    weir__object_init(&op->object, destroy);
    op->form = form;
    op->size = 1;
    op->lower = lower;
    return op;
}

weir_device_op *weir__op_no_memory(void) {
    static error_op op = {.error = {WEIR_ERR_NO_MEMORY, 0, "out of host memory"}};
    return &op.op;
}

weir_device_op *weir_op_error(const weir_error *error) {
    error_op *op = weir__op_new(sizeof *op, WEIR__OP_ERROR, NULL, free);
    if (!op) return weir__op_no_memory();
    op->error.status = WEIR_OK;
    if (error && error->status && error->status != WEIR_PENDING)
        weir__propagate(&op->error, error, NULL);
    else
        weir_fail(&op->error, WEIR_ERR_INVALID, "weir_op_error was given no failure");
    return &op->op;
}

weir_device_op *weir__op_fail(weir_status status, const char *format, ...) {
    weir_error error = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    return weir_op_error(&error);
}

weir_status weir_op_status(const weir_device_op *op, weir_error *error) {
    if (!op) return WEIR__INVALID(error, "the op is NULL");
    return op->form == WEIR__OP_ERROR ? weir__propagate(error, &((const error_op *)op)->error, NULL)
                                      : WEIR_OK;
}

weir_device_op *weir__op_or_error(weir_device_op *op) {
    return op ? op : weir__op_fail(WEIR_ERR_INVALID, "an op is NULL");
}

weir_status weir__op_too_large(weir_error *error) {
    return WEIR__FAIL(error, WEIR_ERR_LIMIT,
                      "the op is past the limit of %zu nodes, counting each appearance; weir_op_shared makes "
                      "an op run once",
                      WEIR__MAX_OP);
}

weir_device_op *weir_op_end(void) {
    static error_op end = {.error = {WEIR_ERR_INVALID, 0, "weir_op_end() is not an op"}};
    return &end.op;
}

static void destroy_list(void *object) {
    weir__list_op *list = object;
    for (size_t i = 0; i < list->count; i++) weir_unref(list->children[i]);
    free(list);
}

static weir_device_op *new_list(weir__op_form form, weir_device_op *const *ops, size_t count) {
    if (!count) return weir_op_empty();
    if (!ops) return weir__op_fail(WEIR_ERR_INVALID, "the array of ops is NULL");
    if (count == WEIR_UNTIL_END)
        for (count = 0; ops[count] != weir_op_end();) count++;

    weir_device_op *failure = count ? NULL : weir_op_empty();
    size_t size = 1;
    for (size_t i = 0; i < count && !failure; i++) {
        if (!ops[i])
            failure = weir__op_fail(WEIR_ERR_INVALID, "op %zu of %zu in a list is NULL", i + 1, count);
        else if (ops[i]->form == WEIR__OP_ERROR)
            failure = weir_ref(ops[i]);
        else
            size += ops[i]->size;
    }
    if (!failure && size > WEIR__MAX_OP) {
        weir_error error = {0};
        weir__op_too_large(&error);
        failure = weir_op_error(&error);
    }
    weir__list_op *list =
        failure ? NULL
                : weir__op_new(sizeof *list + count * sizeof(weir_device_op *), form, NULL, destroy_list);
    if (!list) {
        for (size_t i = 0; i < count; i++) weir_unref(ops[i]);
        return failure ? failure : weir__op_no_memory();
    }
    list->op.size = (uint32_t)size;
    list->count = count;
    memcpy((void *)list->children, (const void *)ops, count * sizeof(weir_device_op *));
    return &list->op;
}

weir_device_op *weir_op_all(weir_device_op *const *ops, size_t count) {
    return new_list(WEIR__OP_ALL, ops, count);
}

weir_device_op *weir_op_then(weir_device_op *const *ops, size_t count) {
    return new_list(WEIR__OP_THEN, ops, count);
}
