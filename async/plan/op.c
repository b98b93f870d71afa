#include "async/plan/op.h"

#include "core/base/free_list.h"

#include <stdarg.h>
#include <stdio.h>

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
                      WEIR__MAX_OP_SIZE);
}

weir_device_op *weir_op_end(void) {
    static error_op end = {.error = {WEIR_ERR_INVALID, 0, "weir_op_end() is not an op"}};
    return &end.op;
}
