/* What a leaf's lower function may call. It resolves its buffers to accesses, and then adds its steps. A
 * failure is kept in lowering->error, and ends the lowering once the leaf returns. */
#pragma once

#include "async/plan/lowering.h"

/* Says that the next step runs on this context, where the buffers that are resolved for it must then be. For
 * messages, it is called `step_name`, and has a `thing` of that context. */
weir_status weir__set_next_context(weir__lowering *lowering, weir_context *context, const char *step_name,
                                   const char *thing);

/* The same for a kernel, and cheap where the plan has one context. */
static inline weir_status weir__require_context(weir__lowering *lowering, weir_context *context,
                                                const char *step_name) {
    if (context == lowering->plan->context && !lowering->plan->contexts) return WEIR_OK;
    return weir__set_next_context(lowering, context, step_name, "kernel");
}

/* Finds what a buffer stands for in this plan, following slots to their values. `role` names it in messages.
 */
weir_status weir__resolve(weir__lowering *lowering, weir_buffer *buffer, unsigned mode, const char *role,
                          weir__access *access);

/* An access of the whole of a new temp, which has the type and the size of the root buffer `like`. */
weir_status weir__resolve_new_temp(weir__lowering *lowering, weir_buffer *like, weir__access *access);

/* Pinned memory that only one step uses, so it needs no access. Whatever runs that step gives it an address.
 * NULL after a failure. */
weir__resource *weir__new_staging_resource(weir__lowering *lowering, size_t bytes);

/* weir__resolve() for each declared use, into an array in the plan's arena; or NULL. */
weir__access *weir__resolve_uses(weir__lowering *lowering, const weir_use *uses, size_t count,
                                 unsigned extra_mode);

/* An access that stands for an event: a record writes it, and a wait reads it. */
weir_status weir__resolve_event(weir__lowering *lowering, const weir_event *event, unsigned mode,
                                weir__access *access);

/* A scalar slot's bound value, or one of type 0. If the slot is left open, `open` gets its resource. */
weir_status weir__resolve_scalar(weir__lowering *lowering, const char *slot, weir_type type, weir_arg *value,
                                 weir__resource **open);

/* Appends a step with a copy of these accesses and a zeroed state of `state_bytes`, or returns NULL. */
weir__step *weir__add_step(weir__lowering *lowering, const weir__step_kind *kind, const weir_device_op *op,
                           const weir__access *accesses, size_t count, size_t state_bytes);

/* The same with a state that is ready, and lasts as long as the plan; or NULL. */
weir__step *weir__add_step_with_state(weir__lowering *lowering, const weir__step_kind *kind,
                                      const weir_device_op *op, const weir__access *accesses, size_t count,
                                      void *state);

/* These lower another op in the leaf's place, and must be its last call. With the second, that op has temps
 * of its own. */
weir_status weir__lower_in_place(weir__lowering *lowering, const weir_device_op *op);
weir_status weir__lower_inline(weir__lowering *lowering, const weir_device_op *op);

/* Appends the lead of a group, and then lowers the op into its members, of which `last` gets the last.
 * Returns the lead, with no state yet; or NULL. Groups do not nest, so do not call it while `in_group` is
 * set. */
weir__step *weir__lower_group(weir__lowering *lowering, const weir__step_kind *kind, const weir_device_op *op,
                              weir__step **last);

/* Lowers the body of a control-flow step into a list of its own. */
weir_status weir__lower_body(weir__lowering *lowering, const weir_device_op *op, weir__step_list *body);

/* The scope for the child runs of a step, or NULL. */
const weir__scope *weir__child_scope(weir__lowering *lowering, const weir__step *step);
