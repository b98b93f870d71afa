/* What ops are made of. An op is an immutable tree, which any thread may share: lists and wrappers, which
 * lowering reads, over leaves, which lower themselves. async/ops/ has the constructors. */
#pragma once

#include "async/plan/access.h"
#include "core/base/lookahead.h"

#include <weir/op.h>

#include <string.h>

/* The maximum number of nodes in an op, counting each appearance. */
#define WEIR__MAX_OP_SIZE ((size_t)1 << 22)

typedef struct weir__lowering weir__lowering;

typedef enum {
    WEIR__OP_ERROR,
    WEIR__OP_LEAF,
    WEIR__OP_ALL,
    WEIR__OP_THEN,
    WEIR__OP_LABEL,
    WEIR__OP_SHARED,
    WEIR__OP_BIND,
    WEIR__OP_USES,
    WEIR__OP_INLINE /* a wrapper that only weir__lower_in_place() makes */
} weir__op_form;

/* Adds a leaf's steps to a plan, with the functions of leaf.h. */
typedef weir_status weir__lower_leaf(const weir_device_op *op, weir__lowering *lowering);

struct weir_op_node {
    weir__object object;
    weir__op_form form;
    uint32_t size;           /* nodes, counting each appearance */
    weir__lower_leaf *lower; /* NULL for anything but a leaf */
};

/* All and then. */
typedef struct {
    weir_device_op op;
    size_t count;
    weir_device_op *children[];
} weir__list_op;

/* A hint that an op will soon be read, and the views that it names, which are mostly made just before it. */
WEIR__HINT void weir__expect_op(const weir_device_op *op) {
    enum { BEFORE = 320, AFTER = 128 };
    weir__expect_bytes(op, -BEFORE, BEFORE + AFTER);
}

/* For a walk over a list, which has come to `index`. */
WEIR__HINT void weir__expect_children(const weir__list_op *list, size_t index) {
    enum { AHEAD = 16 };
    if (list->count >= WEIR__MIN_COUNT_TO_HINT && index + AHEAD < list->count)
        weir__expect_op(list->children[index + AHEAD]);
}

/* A label's text, a bind's bindings, sorted by name, or a list of uses follows the struct. */
typedef struct {
    weir_device_op op;
    weir_device_op *child;
    size_t count; /* of bindings or uses */
} weir__wrapper_op;

static inline const void *weir__wrapper_items(const weir_device_op *op) {
    return (const weir__wrapper_op *)op + 1;
}

/* For qsort and bsearch. */
static inline int weir__compare_bindings(const void *a, const void *b) {
    const char *x = ((const weir_binding *)a)->name, *y = ((const weir_binding *)b)->name;
    return *x != *y ? (unsigned char)*x - (unsigned char)*y : strcmp(x, y);
}

static inline unsigned weir__use_mode(weir_use use) {
    switch (use.mode) {
    case WEIR_MODE_IN: return WEIR__READ;
    case WEIR_MODE_OUT: return WEIR__WRITE;
    case WEIR_MODE_SCRATCH: return WEIR__WRITE | WEIR__SCRATCH;
    default: return WEIR__READ_WRITE;
    }
}

/* An op of `bytes` with only its head filled in, or NULL. Its destructor ends with weir__small_free(), or
 * with free(). */
void *weir__op_new(size_t bytes, weir__op_form form, weir__lower_leaf *lower, void (*destroy)(void *op));

/* Error ops. These never return NULL. */
weir_device_op *weir__op_no_memory(void);
weir_device_op *weir__op_fail(weir_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The op itself, or an error op in place of NULL. */
weir_device_op *weir__op_or_error(weir_device_op *op);

/* Words the refusal of an op past WEIR__MAX_OP_SIZE. */
weir_status weir__op_too_large(weir_error *error);
