/* All, then, and the empty op, which is what a list of no ops is. */
#include "async/plan/leaf.h"

static weir_status lower_empty(const weir_device_op *op, weir__lowering *lowering) {
    weir__add_step(lowering, &weir__empty_step, op, NULL, 0, 0);
    return lowering->error.status;
}

weir_device_op *weir_op_empty(void) {
    static weir_device_op empty = {.form = WEIR__OP_LEAF, .size = 1, .lower = lower_empty};
    return &empty;
}

static void destroy_list(void *object) {
    weir__list_op *list = object;
    for (size_t i = 0; i < list->count; i++) {
        weir__expect_children(list, i);
        weir_unref(list->children[i]);
    }
    free(list);
}

/* Returns an error op if the ops cannot be put in a list. Otherwise it returns NULL and sets the list's size.
 */
static weir_device_op *check_children(weir_device_op *const *ops, size_t count, size_t *size) {
    enum { AHEAD = 32 };
    *size = 1;
    for (size_t i = 0; i < count; i++) {
        if (count >= WEIR__MIN_COUNT_TO_HINT && i + AHEAD < count)
            weir__expect_bytes(ops[i + AHEAD], 0, sizeof **ops);
        if (!ops[i]) return weir__op_fail(WEIR_ERR_INVALID, "op %zu of %zu in a list is NULL", i + 1, count);
        if (ops[i]->form == WEIR__OP_ERROR) return weir_ref(ops[i]);
        *size += ops[i]->size;
    }
    if (*size <= WEIR__MAX_OP_SIZE) return NULL;
    weir_error error = {0};
    weir__op_too_large(&error);
    return weir_op_error(&error);
}

static weir_device_op *release_and_fail(weir_device_op *const *ops, size_t count, weir_device_op *failure) {
    for (size_t i = 0; i < count; i++) weir_unref(ops[i]);
    return failure;
}

static weir_device_op *new_list(weir__op_form form, weir_device_op *const *ops, size_t count) {
    if (count && !ops) return weir__op_fail(WEIR_ERR_INVALID, "the array of ops is NULL");
    if (count == WEIR_UNTIL_END) {
        count = 0;
        while (ops[count] != weir_op_end()) count++;
    }
    if (!count) return weir_op_empty();

    size_t size;
    weir_device_op *failure = check_children(ops, count, &size);
    if (failure) return release_and_fail(ops, count, failure);
    weir__list_op *list =
        weir__op_new(sizeof *list + count * sizeof(weir_device_op *), form, NULL, destroy_list);
    if (!list) return release_and_fail(ops, count, weir__op_no_memory());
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
