/* What ops are made of. Each kind of leaf has a file of its own, with its constructor and its kind of step.
 */
#pragma once

#include "core/base/free_list.h"
#include "core/base/options.h"
#include "core/base/text.h"
#include "core/context/driver_status.h"
#include "core/context/reclaim.h"
#include "core/launch/check.h"
#include "core/memory/buffer_check.h"
#include "core/memory/validity.h"
#include "core/module/builtin.h"
#include "core/module/module.h"
#include "core/stream/event.h"

#include <weir/host_op.h>

/* The most nodes that an op may have, counting each appearance. */
#define WEIR__MAX_OP ((size_t)1 << 22)

typedef struct weir__lowering weir__lowering;

typedef enum {
    WEIR__OP_ERROR,
    WEIR__OP_LEAF,
    WEIR__OP_ALL,
    WEIR__OP_THEN,
    WEIR__OP_LABEL,
    WEIR__OP_SHARED,
    WEIR__OP_BIND,
    WEIR__OP_USES
} weir__op_form;

/* Adds a leaf's steps to a plan. */
typedef weir_status weir__lower_leaf(const weir_device_op *op, weir__lowering *lowering);

struct weir_op_node {
    weir__object object;
    weir__op_form form;
    uint32_t size;
    weir__lower_leaf *lower;
};

typedef struct {
    weir_device_op op;
    size_t count;
    weir_device_op *children[];
} weir__list_op;

/* Label, shared, bind and uses. */
typedef struct {
    weir_device_op op;
    weir_device_op *child;
    size_t count; /* of the items that follow the struct: bindings sorted by name, or uses */
} weir__wrapper_op;

static inline const void *weir__wrapper_items(const weir_device_op *op) {
    return (const weir__wrapper_op *)op + 1;
}

/* An op of `bytes` with only its head filled in, or NULL. `lower` is NULL for anything but a leaf. Its
 * destructor ends with weir__small_free(), or with free(). */
void *weir__op_new(size_t bytes, weir__op_form form, weir__lower_leaf *lower, void (*destroy)(void *op));

weir_device_op *weir__op_no_memory(void);
weir_device_op *weir__op_fail(weir_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The op itself, or an error op in place of NULL. */
weir_device_op *weir__op_or_error(weir_device_op *op);

/* Counts and checks a list of uses, which may be NULL. */
weir_status weir__check_uses(const weir_use *uses, size_t *count, weir_error *error);
unsigned weir__use_mode(weir_use use);

weir_status weir__op_too_large(weir_error *error);
