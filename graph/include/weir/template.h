/* Running ops of one structure, at any size up to a maximum, on a graph that is built beforehand. A runtime
 * does the same by itself for ops that repeat; a template gives the first request the speed of the
 * thousandth. */
#pragma once

#include <weir/op.h>

WEIR_BEGIN_DECLS

typedef struct {
    size_t size;
    /* How many runs can be on the device at once: 4 by default, and at most 256. Each instance has device
     * memory for the largest op's temps, and pinned memory for its copies of plain host memory. */
    uint32_t instances;
} weir_template_options;

#define WEIR_TEMPLATE_OPTIONS(...) WEIR_OPTIONS(weir_template_options, __VA_ARGS__)

/* Consumes an op that has the largest sizes, and builds graphs of its structure without running it or
 * touching its memory. The op may have up to 16,384 steps, all of them launches, copies, fills and
 * weir_op_fail_if() on one context. Returns a new reference, or NULL. The template retains the op's modules
 * and nothing else of it, and serves this runtime alone. Any thread, while the runtime is alive. It blocks,
 * and may stall other launches. */
WEIR_API weir_template *weir_template_new(weir_runtime *runtime, weir_device_op *largest,
                                          const weir_template_options *options, weir_error *error);

/* The op, run with one launch of the template's graph. It is built as <weir/op.h> says, consumes `op` and
 * retains the template. If `op` has another structure or a larger size, the submit is refused with
 * WEIR_ERR_INVALID and the first difference. In a freeze, a check or a drawing it is just `op`. */
WEIR_API weir_device_op *weir_op_through(weir_template *through, weir_device_op *op);

typedef enum {
    WEIR_TEMPLATE_LAUNCHES,     /* runs that were one launch of a graph */
    WEIR_TEMPLATE_EAGER_RUNS,   /* runs that had to go step by step, as when a buffer has invalid bytes */
    WEIR_TEMPLATE_PATCHES,      /* nodes given new values */
    WEIR_TEMPLATE_ARENA_BYTES,  /* of temps, in each instance */
    WEIR_TEMPLATE_STAGING_BYTES /* of pinned memory, in each instance */
} weir_template_counter_id;

/* 0 for NULL or an unknown counter. Any thread. */
WEIR_API uint64_t weir_template_counter(const weir_template *counted, weir_template_counter_id counter);

WEIR_END_DECLS
