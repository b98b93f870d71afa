/* The traversal of an op. It has its own stack, since an op may nest a million deep. */
#include "async/plan/lower.h"

#include "async/plan/add_step.h"
#include "async/plan/assign_context.h"
#include "async/plan/uninitialized.h"
#include "async/plan/zero_temps.h"

#include <stdio.h>

enum { MAX_BIND_DEPTH = 1024, MAX_BODY_DEPTH = 16, MAX_LABEL_BYTES = 200, MAX_DECLARED_USES = 1 << 16 };
enum { LOCAL_FRAMES = 64 }; /* a deeper op moves the stack to the heap */

/* A list or a wrapper that has been entered. */
typedef struct {
    const weir_device_op *op;
    size_t next_child;
    /* The position as it was on entry. */
    const weir__scope *scope;
    weir__step *after, *tails;
} frame;

typedef struct weir__op_stack {
    frame *frames;
    size_t depth, capacity;
    frame local[LOCAL_FRAMES];
} op_stack;

/* What the first appearance of a shared op leaves for the later ones. */
typedef struct {
    const void *region;
    weir__step *last_step;
    bool in_body;
} lowered_shared_op;

static bool grow_stack(op_stack *stack) {
    frame *frames = weir__malloc(2 * stack->capacity * sizeof *frames);
    if (!frames) return false;
    memcpy(frames, stack->frames, stack->depth * sizeof *frames);
    if (stack->frames != stack->local) free(stack->frames);
    stack->frames = frames;
    stack->capacity *= 2;
    return true;
}

static bool push_frame(weir__lowering *lowering, const weir_device_op *op) {
    op_stack *stack = lowering->stack;
    if (stack->depth == stack->capacity && !grow_stack(stack)) {
        weir__no_memory(&lowering->error);
        return false;
    }
    const weir__lowering_position *at = &lowering->at;
    stack->frames[stack->depth++] = (frame){op, 0, at->scope, at->after, at->tails};
    return true;
}

static weir__scope *copy_scope(weir__lowering *lowering) {
    weir__scope *scope = weir__lower_alloc(lowering, sizeof *scope);
    if (scope) *scope = *lowering->at.scope;
    return scope;
}

static weir__scope *open_scope(weir__lowering *lowering) {
    weir__scope *scope = copy_scope(lowering);
    if (scope) lowering->at.scope = scope;
    return scope;
}

/* Labels join as "outer/inner". Where that would be too long, the inner one stands alone. */
static void enter_label(weir__lowering *lowering, const char *label) {
    weir__scope *scope = open_scope(lowering);
    if (!scope) return;
    const char *outer = scope->label;
    scope->label = label;
    if (!outer) return;
    size_t size = strlen(outer) + strlen(label) + sizeof "/";
    char *path = size <= MAX_LABEL_BYTES ? weir__lower_alloc(lowering, size) : NULL;
    if (!path) return;
    snprintf(path, size, "%s/%s", outer, label);
    scope->label = path;
}

static void enter_bind(weir__lowering *lowering, const weir__wrapper_op *wrapper) {
    weir__scope *scope = open_scope(lowering);
    if (!scope) return;
    weir__bind_scope *bind = weir__lower_alloc(lowering, sizeof *bind + wrapper->count * sizeof(bool));
    if (!bind) return;
    *bind = (weir__bind_scope){.bindings = weir__wrapper_items(&wrapper->op),
                               .count = wrapper->count,
                               .depth = scope->bind ? scope->bind->depth + 1 : 1,
                               .used = (bool *)(bind + 1),
                               .temp_scope = scope->temp_scope,
                               .outer = scope->bind};
    memset(bind->used, false, bind->count * sizeof(bool));
    if (bind->depth > MAX_BIND_DEPTH)
        weir_fail(&lowering->error, WEIR_ERR_LIMIT, "binds are nested past the limit of %d", MAX_BIND_DEPTH);
    scope->bind = bind;
    scope->region = bind;
}

static void leave_bind(weir__lowering *lowering) {
    const weir__bind_scope *bind = lowering->at.scope->bind;
    for (size_t i = 0; i < bind->count; i++)
        if (!bind->used[i])
            weir_fail(&lowering->error, WEIR_ERR_INVALID, "bind: the op has no open slot '%s'",
                      bind->bindings[i].name);
}

static void enter_uses(weir__lowering *lowering, const weir__wrapper_op *wrapper) {
    weir__scope *scope = open_scope(lowering);
    if (!scope) return;
    size_t inherited = scope->declared ? scope->declared->count : 0, count = inherited + wrapper->count;
    if (count > MAX_DECLARED_USES) {
        weir_fail(&lowering->error, WEIR_ERR_LIMIT, "%zu declared buffers are past the limit of %d", count,
                  MAX_DECLARED_USES);
        return;
    }
    weir__access *own = weir__resolve_uses(lowering, weir__wrapper_items(&wrapper->op), wrapper->count, 0);
    if (!own) return;
    weir__declared_uses *declared = weir__lower_alloc(lowering, sizeof *declared + count * sizeof *own);
    if (!declared) return;
    weir__access *all = (weir__access *)(declared + 1);
    memcpy(all, own, wrapper->count * sizeof *own);
    if (inherited) memcpy(all + wrapper->count, scope->declared->accesses, inherited * sizeof *own);
    *declared = (weir__declared_uses){all, count};
    scope->declared = declared;
}

static weir__key shared_key(const weir__lowering *lowering, const weir_device_op *op) {
    return (weir__key){op, (uintptr_t)lowering->at.scope->temp_scope};
}

static const lowered_shared_op *find_lowered(const weir__lowering *lowering, const weir_device_op *op) {
    for (const weir__plan *plan = lowering->plan; plan; plan = plan->parent) {
        const lowered_shared_op *found = weir__table_get(&plan->lookup, shared_key(lowering, op));
        /* A parent plan lowers a body only to check it, so those steps never run and cannot be waited for. */
        if (found && (plan == lowering->plan || !found->in_body)) return found;
    }
    return NULL;
}

/* A later appearance of a shared op is an empty step that waits for the first. */
static void enter_shared(weir__lowering *lowering, const weir_device_op *op) {
    const lowered_shared_op *first = find_lowered(lowering, op);
    if (!first) {
        push_frame(lowering, op);
        return;
    }
    if (first->region != lowering->at.scope->region) {
        weir_fail(
            &lowering->error, WEIR_ERR_INVALID,
            "a shared op appears on both sides of a bind or of a body, where it could mean different things");
        return;
    }
    weir__step *step = weir__add_step(lowering, &weir__empty_step, op, NULL, 0, 0);
    if (step && !weir__add_edge(first->last_step, step, 0)) weir__no_memory(&lowering->error);
}

static void leave_shared(weir__lowering *lowering, const frame *entered) {
    lowered_shared_op *lowered = weir__lower_alloc(lowering, sizeof *lowered);
    if (!lowered) return;
    lowered->region = lowering->at.scope->region;
    lowered->last_step = weir__join_tails(lowering, entered->tails);
    lowered->in_body = lowering->at.body_depth > 0;
    weir__plan *plan = lowering->plan;
    if (!weir__table_put(&plan->lookup, &plan->arena, shared_key(lowering, entered->op), lowered))
        weir__no_memory(&lowering->error);
}

static void enter(weir__lowering *lowering, const weir_device_op *op) {
    lowering->ops_visited++;
    if (lowering->ops_visited > WEIR__MAX_OP_SIZE) {
        weir__op_too_large(&lowering->error);
    } else if (op->form == WEIR__OP_LEAF) {
        op->lower(op, lowering);
    } else if (op->form == WEIR__OP_SHARED) {
        enter_shared(lowering, op);
    } else if (push_frame(lowering, op)) {
        if (op->form == WEIR__OP_LABEL) enter_label(lowering, weir__wrapper_items(op));
        if (op->form == WEIR__OP_BIND) enter_bind(lowering, (const weir__wrapper_op *)op);
        if (op->form == WEIR__OP_USES) enter_uses(lowering, (const weir__wrapper_op *)op);
    }
}

/* The top frame's next child, or NULL when it has no more. */
static const weir_device_op *next_child(weir__lowering *lowering, frame *top) {
    size_t index = top->next_child++;
    if (top->op->form != WEIR__OP_ALL && top->op->form != WEIR__OP_THEN)
        return index ? NULL : ((const weir__wrapper_op *)top->op)->child;
    const weir__list_op *list = (const weir__list_op *)top->op;
    if (index == list->count) return NULL;
    weir__expect_children(list, index);
    if (top->op->form == WEIR__OP_THEN && index) {
        lowering->at.after = weir__join_tails(lowering, top->tails);
        lowering->at.tails = top->tails;
    }
    return list->children[index];
}

static void leave(weir__lowering *lowering, const frame *top) {
    if (top->op->form == WEIR__OP_BIND) leave_bind(lowering);
    if (top->op->form == WEIR__OP_SHARED) leave_shared(lowering, top);
    if (lowering->error.status) return; /* the scope stays, so that the message gets its label */
    lowering->at.scope = top->scope;
    lowering->at.after = top->after;
}

static weir_status traverse(weir__lowering *lowering, const weir_device_op *op) {
    op_stack *stack = lowering->stack;
    size_t base = stack->depth;
    enter(lowering, op);
    while (stack->depth > base && !lowering->error.status) {
        frame *top = &stack->frames[stack->depth - 1];
        const weir_device_op *child = next_child(lowering, top);
        if (!child) {
            leave(lowering, top);
            stack->depth--;
        } else if (!lowering->error.status) {
            enter(lowering, child);
        }
    }
    stack->depth = base;
    return lowering->error.status;
}

weir__step *weir__lower_group(weir__lowering *lowering, const weir__step_kind *kind, const weir_device_op *op,
                              weir__step **last) {
    WEIR__ASSERT(!lowering->in_group);
    weir__step_list *steps = lowering->at.steps;
    weir__step *lead = weir__step_new(lowering->plan, kind, 0);
    if (!lead) {
        weir__no_memory(&lowering->error);
        return NULL;
    }
    lead->label = lowering->at.scope->label;
    weir__step_list_insert(steps, steps->last, lead);
    lowering->plan->has_groups = true;
    lowering->in_group = true;
    weir_status status = traverse(lowering, op);
    lowering->in_group = false;
    *last = steps->last;
    return status ? NULL : lead;
}

weir_status weir__lower_in_place(weir__lowering *lowering, const weir_device_op *op) {
    weir__wrapper_op *wrapper = weir__lower_alloc(lowering, sizeof *wrapper);
    if (!wrapper) return WEIR_ERR_NO_MEMORY;
    *wrapper = (weir__wrapper_op){.op.form = WEIR__OP_INLINE, .child = (weir_device_op *)op};
    push_frame(lowering, &wrapper->op);
    return lowering->error.status;
}

weir_status weir__lower_inline(weir__lowering *lowering, const weir_device_op *op) {
    weir__temp_scope *temps = weir__lower_alloc(lowering, sizeof *temps);
    if (!temps || weir__lower_in_place(lowering, op)) return lowering->error.status;
    temps->body_depth = lowering->at.body_depth;
    weir__scope *scope = open_scope(lowering);
    if (scope) scope->temp_scope = temps;
    return lowering->error.status;
}

weir_status weir__lower_body(weir__lowering *lowering, const weir_device_op *op, weir__step_list *body) {
    const weir__lowering_position outside = lowering->at;
    if (outside.body_depth == MAX_BODY_DEPTH)
        return WEIR__FAIL(&lowering->error, WEIR_ERR_LIMIT, "control flow is nested past the limit of %d",
                          MAX_BODY_DEPTH);
    weir__scope *scope = copy_scope(lowering);
    if (!scope) return WEIR_ERR_NO_MEMORY;
    scope->region = scope;
    scope->declared = NULL; /* the step around the body has them */
    lowering->at =
        (weir__lowering_position){.steps = body, .scope = scope, .body_depth = outside.body_depth + 1};
    if (traverse(lowering, op)) return lowering->error.status;
    weir__forget_body_writes(lowering);
    lowering->at = outside;
    return lowering->error.status;
}

const weir__scope *weir__child_scope(weir__lowering *lowering, const weir__step *step) {
    weir__scope *scope = copy_scope(lowering);
    if (!scope) return NULL;
    scope->region = step;
    scope->declared = NULL; /* the step has them */
    return scope;
}

weir_status weir__lower(weir__plan *plan, const weir_device_op *op, const weir__scope *scope,
                        weir_error *error) {
    static const weir__scope outermost;
    weir_status status = weir_op_status(op, error);
    if (status) return status;

    /* Field by field, since clearing the frames and the error's message would cost every submission. */
    op_stack stack;
    stack.frames = stack.local;
    stack.depth = 0;
    stack.capacity = LOCAL_FRAMES;
    weir__lowering lowering;
    lowering.plan = plan;
    lowering.at = (weir__lowering_position){.steps = &plan->steps, .scope = scope ? scope : &outermost};
    lowering.stack = &stack;
    lowering.ops_visited = 0;
    lowering.next_context = NULL;
    lowering.temp_contents = NULL;
    lowering.has_temps_to_zero = false;
    lowering.in_group = false;
    lowering.error.status = WEIR_OK;

    status = traverse(&lowering, op);
    if (!status && lowering.has_temps_to_zero) status = weir__zero_temps(&lowering);
    if (!status && plan->contexts) status = weir__assign_remaining_contexts(&lowering);
    if (plan->has_temps) weir__end_temp_checks(&lowering);
    if (stack.frames != stack.local) free(stack.frames);
    return status ? weir__propagate(error, &lowering.error, lowering.at.scope->label) : WEIR_OK;
}
