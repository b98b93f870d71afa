/* The state of one call of weir__lower(). */
#pragma once

#include "async/plan/op.h"
#include "async/plan/plan.h"

/* An op that is lowered inline has temps of its own: one temp buffer is a different resource in each scope.
 * The outermost scope is NULL. */
typedef struct {
    size_t body_depth; /* at which it was opened */
} weir__temp_scope;

/* One bind around the op that is being lowered. */
typedef struct weir__bind_scope {
    const weir_binding *bindings;
    size_t count, depth;
    bool *used;                         /* for each binding, whether a slot has taken it */
    const weir__temp_scope *temp_scope; /* that of the temps among its values */
    const struct weir__bind_scope *outer;
} weir__bind_scope;

/* The buffers that weir_op_uses() has declared for every step inside it. */
typedef struct {
    const weir__access *accesses;
    size_t count;
} weir__declared_uses;

/* What the wrappers around an op have set. It lives in the plan's arena. */
typedef struct {
    const weir__bind_scope *bind; /* the innermost, or NULL */
    const char *label;
    const weir__declared_uses *declared;
    const weir__temp_scope *temp_scope;
    const void *region; /* stands for the innermost bind or body, which a shared op must not leave */
} weir__scope;

/* Where new steps go. It is saved and restored around a body. */
typedef struct {
    weir__step_list *steps;
    const weir__scope *scope;
    weir__step *after; /* every new step must follow it; or NULL */
    weir__step *tails; /* a stack, through `next_tail`, of the steps that nothing has been put after yet */
    size_t body_depth;
    struct weir__body_write *body_writes; /* see uninitialized.h */
} weir__lowering_position;

struct weir__lowering {
    weir__plan *plan;
    weir__lowering_position at;
    struct weir__op_stack *stack; /* the lists and wrappers that have been entered */
    size_t ops_visited;
    const weir_context *next_context;          /* where the next step must run, if the plan has several */
    struct weir__temp_contents *temp_contents; /* a list; see uninitialized.h */
    bool has_temps_to_zero, in_group;
    weir_error error;
};

/* Memory in the plan's arena; or NULL, with the failure in lowering->error. */
static inline void *weir__lower_alloc(weir__lowering *lowering, size_t bytes) {
    void *memory = weir__arena_take(&lowering->plan->arena, bytes);
    if (!memory) weir__no_memory(&lowering->error);
    return memory;
}

/* Puts "name: " before the message of lowering->error, and returns its status. */
static inline weir_status weir__lower_fail_in(weir__lowering *lowering, const char *name) {
    weir_error cause = lowering->error;
    lowering->error.status = WEIR_OK;
    return weir__propagate(&lowering->error, &cause, name);
}
