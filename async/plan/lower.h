/* From an op to a plan's steps. Combinators vanish here, leaving the edges that they ask for; the edges that
 * come from the data are order.h's. */
#pragma once

#include "async/plan/plan.h"

typedef struct weir__bound {
    const weir_binding *bindings;
    size_t count, depth;
    bool *used;
    size_t temp_scope; /* in which its values were written */
    const struct weir__bound *outer;
} weir__bound;

typedef struct weir__declared {
    const weir__access *accesses;
    size_t count;
} weir__declared;

/* What the wrappers around an op have set. It lives in the plan's arena. */
typedef struct {
    const weir__bound *bound;
    const char *label;
    const weir__declared *declared;
    size_t temp_scope;
    const void *region; /* the innermost bind or body, which a shared op must not leave */
} weir__scope;

/* The walk's stack, which a runtime keeps between submissions. Starts as {0}. */
typedef struct {
    struct weir__visit_frame *frames;
    size_t count, capacity;
} weir__walk;

struct weir__lowering {
    weir__plan *plan;
    weir__steps *steps;
    weir__walk *walk;
    const weir__scope *scope;
    weir__step *after; /* what every new step must follow */
    weir__step *ends;  /* a stack of the steps that nothing has been put after yet */
    size_t body_depth;
    struct weir__before_body *before_body;

    /* The fields above are as they were once a body has been lowered. */
    size_t visits;
    const weir_context *on; /* where the next step runs, if there are several and its kind has said */
    weir_error error;
};

/* Fills plan->steps. The op must outlive the plan. `scope` is NULL but for a nested run. */
weir_status weir__lower(weir__plan *plan, weir__walk *walk, const weir_device_op *op,
                        const weir__scope *scope, weir_error *error);

/* The rest is for leaves. Failures go to lowering->error. */

/* Lowers another op where the leaf stands, with temps of its own. Only a leaf's last call. */
weir_status weir__lower_instead(weir__lowering *lowering, const weir_device_op *op);

/* Lowers the body of a control-flow step into a list of its own. */
weir_status weir__lower_body(weir__lowering *lowering, const weir_device_op *op, weir__steps *body);

/* Appends a step with these accesses and a zeroed state of `state_bytes`, or returns NULL. */
weir__step *weir__add_step(weir__lowering *lowering, const weir__step_kind *kind, const weir_device_op *op,
                           const weir__access *accesses, size_t count, size_t state_bytes);

/* Finds what a buffer stands for in this run, following slots to their values. `role` names it in messages.
 */
weir_status weir__resolve(weir__lowering *lowering, weir_buffer *buffer, unsigned mode, const char *role,
                          weir__access *access);

/* The same for each declared use, into an array in the plan's arena; or NULL. */
weir__access *weir__resolve_uses(weir__lowering *lowering, const weir_use *uses, size_t count,
                                 unsigned extra_mode);

/* An access that stands for an event: a record writes it, and a wait reads it. */
weir_status weir__resolve_event(weir__lowering *lowering, const weir_event *event, unsigned mode,
                                weir__access *access);

/* A scalar slot's bound value, or one of type 0. If it is left open, `open` gets its resource. */
weir_status weir__resolve_scalar(weir__lowering *lowering, const char *slot, weir_type type, weir_arg *value,
                                 weir__resource **open);

/* Puts a name before the failure's message, and returns its status. */
weir_status weir__lower_blame(weir__lowering *lowering, const char *name);

/* Memory in the plan's arena, or NULL with the failure noted. */
void *weir__lower_take(weir__lowering *lowering, size_t bytes);

/* unwritten.c: refuses a new step that reads what nothing has written of a temp, and notes what it writes. */
weir_status weir__check_temps(weir__lowering *lowering, const weir__step *step);

/* A body may not run, so what it wrote no longer counts once it has ended. */
void weir__forget_body_writes(weir__lowering *lowering);

/* locate.c: where steps run and temps live, in a plan with several contexts. */
weir_status weir__locate_next(weir__lowering *lowering, weir_context *context, const char *what,
                              const char *thing);
weir_status weir__locate_operand(weir__lowering *lowering, weir__resource *resource, const char *role);
weir_status weir__locate_step(weir__lowering *lowering, weir__step *step);
weir_status weir__locate_rest(weir__lowering *lowering);

/* Says that the next step, a launch of the kernel `what`, runs on this context. The buffers that are resolved
 * for it must then be there. */
static inline weir_status weir__lower_on(weir__lowering *lowering, weir_context *context, const char *what) {
    if (context == lowering->plan->context && !lowering->plan->several) return WEIR_OK;
    return weir__locate_next(lowering, context, what, "kernel");
}
