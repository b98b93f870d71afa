/* The walk has its own stack, since an op may nest a million deep. */
#include "async/plan/lower.h"

#include <stdio.h>
#include <string.h>

enum { MAX_BINDS = 1024, MAX_LABEL_PATH = 200, MAX_DECLARED = 1 << 16, FRAMES_KEPT = 4096, MAX_BODY = 16 };

typedef struct weir__visit_frame {
    const weir_device_op *op;
    size_t next_child;
    /* As they were when the op was entered. */
    const weir__scope *scope;
    weir__step *after, *ends;
} frame;

typedef struct {
    const void *region;
    weir__step *end;
    bool in_body;
} shared_run;

void *weir__lower_take(weir__lowering *lowering, size_t bytes) {
    void *memory = weir__arena_take(&lowering->plan->arena, bytes);
    if (!memory) weir__no_memory(&lowering->error);
    return memory;
}

weir_status weir__lower_blame(weir__lowering *lowering, const char *name) {
    weir_error cause = lowering->error;
    lowering->error.status = WEIR_OK;
    return weir__propagate(&lowering->error, &cause, name);
}

/* The stack of ends runs through the link that a step does not need until it is ready. */
static void push_end(weir__lowering *lowering, weir__step *step) {
    step->link.next = lowering->ends ? &lowering->ends->link : NULL;
    lowering->ends = step;
}

static weir__step *end_below(const weir__step *step) {
    return step->link.next ? WEIR__CONTAINER(step->link.next, weir__step, link) : NULL;
}

static weir__step *append(weir__lowering *lowering, const weir__step_kind *kind, size_t access_room) {
    weir__step *step = weir__step_new(lowering->plan, kind, access_room);
    if (!step || (lowering->after && !weir__add_edge(lowering->after, step, 0))) {
        weir__no_memory(&lowering->error);
        return NULL;
    }
    step->label = lowering->scope->label;
    weir__steps_insert(lowering->steps, lowering->steps->last, step);
    return step;
}

static void add_accesses(weir__step *step, const weir__access *accesses, size_t count) {
    for (size_t i = 0; i < count; i++) {
        weir__resource *resource = accesses[i].resource;
        step->accesses[step->access_count++] = accesses[i];
        resource->users++;
        if (!resource->first_user) resource->first_user = step;
    }
}

/* An event may guard host memory, which a step reads before the stream has got to it. */
static bool reads_host_memory(const weir__step *step) {
    for (uint32_t i = 0; i < step->access_count; i++)
        if (step->accesses[i].resource->kind == WEIR__HOST && step->accesses[i].mode & WEIR__READ)
            return true;
    return false;
}

weir__step *weir__add_step(weir__lowering *lowering, const weir__step_kind *kind, const weir_device_op *op,
                           const weir__access *accesses, size_t count, size_t state_bytes) {
    if (lowering->plan->freezing && !kind->freezable) {
        weir_fail(&lowering->error, WEIR_ERR_UNSUPPORTED,
                  "%s cannot be frozen: it needs the host while it runs", kind->name);
        return NULL;
    }
    if (lowering->steps->count >= WEIR__MAX_OP) {
        weir__op_too_large(&lowering->error);
        return NULL;
    }
    const weir__declared *declared = lowering->scope->declared;
    weir__step *step = append(lowering, kind, count + (declared ? declared->count : 0));
    if (!step || (state_bytes && !(step->state = weir__lower_take(lowering, state_bytes)))) return NULL;
    if (state_bytes) memset(step->state, 0, state_bytes);
    step->op = op;
    add_accesses(step, accesses, count);
    if (declared) add_accesses(step, declared->accesses, declared->count);
    if (lowering->plan->several && weir__locate_step(lowering, step)) return NULL;
    if (lowering->plan->has_temps && weir__check_temps(lowering, step)) return NULL;
    if (lowering->plan->has_event_waits && reads_host_memory(step)) step->after_retirement = true;
    push_end(lowering, step);
    return step;
}

/* One step that follows every end above `base`, and takes their place; or NULL. */
static weir__step *gather_ends(weir__lowering *lowering, weir__step *base) {
    if (end_below(lowering->ends) == base) return lowering->ends;
    weir__step *all = append(lowering, &weir__empty_step, 0);
    for (; all && lowering->ends != base; lowering->ends = end_below(lowering->ends)) {
        if (weir__add_edge(lowering->ends, all, 0)) continue;
        weir__no_memory(&lowering->error);
        return NULL;
    }
    if (all) push_end(lowering, all);
    return all;
}

static weir__scope *open_scope(weir__lowering *lowering) {
    weir__scope *scope = weir__lower_take(lowering, sizeof *scope);
    if (!scope) return NULL;
    *scope = *lowering->scope;
    lowering->scope = scope;
    return scope;
}

static void enter_label(weir__lowering *lowering, weir__scope *scope, const char *label) {
    size_t size = scope->label ? strlen(scope->label) + strlen(label) + 2 : SIZE_MAX;
    char *path = size <= MAX_LABEL_PATH ? weir__lower_take(lowering, size) : NULL;
    if (path) snprintf(path, size, "%s/%s", scope->label, label);
    scope->label = path ? path : label;
}

static void enter_bind(weir__lowering *lowering, weir__scope *scope, const weir__wrapper_op *wrapper) {
    weir__bound *bound = weir__lower_take(lowering, sizeof *bound + wrapper->count);
    if (!bound) return;
    *bound = (weir__bound){.bindings = weir__wrapper_items(&wrapper->op),
                           .count = wrapper->count,
                           .depth = scope->bound ? scope->bound->depth + 1 : 1,
                           .used = memset(bound + 1, 0, wrapper->count),
                           .temp_scope = scope->temp_scope,
                           .outer = scope->bound};
    if (bound->depth > MAX_BINDS)
        weir_fail(&lowering->error, WEIR_ERR_LIMIT, "binds are nested past the limit of %d", MAX_BINDS);
    scope->region = scope->bound = bound;
}

static void leave_bind(weir__lowering *lowering) {
    const weir__bound *bound = lowering->scope->bound;
    for (size_t i = 0; i < bound->count; i++)
        if (!bound->used[i])
            weir_fail(&lowering->error, WEIR_ERR_INVALID, "bind: the op has no open slot '%s'",
                      bound->bindings[i].name);
}

static void enter_uses(weir__lowering *lowering, weir__scope *scope, const weir__wrapper_op *wrapper) {
    size_t inherited = scope->declared ? scope->declared->count : 0, count = inherited + wrapper->count;
    if (count > MAX_DECLARED) {
        weir_fail(&lowering->error, WEIR_ERR_LIMIT, "%zu declared buffers are past the limit of %d", count,
                  MAX_DECLARED);
        return;
    }
    weir__access *own = weir__resolve_uses(lowering, weir__wrapper_items(&wrapper->op), wrapper->count, 0);
    weir__declared *declared =
        own ? weir__lower_take(lowering, sizeof *declared + count * sizeof *own) : NULL;
    if (!declared) return;
    weir__access *all = memcpy(declared + 1, own, wrapper->count * sizeof *own);
    if (inherited) memcpy(all + wrapper->count, scope->declared->accesses, inherited * sizeof *own);
    *declared = (weir__declared){all, count};
    scope->declared = declared;
}

/* If the op has run already, stands in for it with a step that waits, and returns true. */
static bool follow_shared(weir__lowering *lowering, const weir_device_op *op) {
    const shared_run *run = NULL;
    for (const weir__plan *plan = lowering->plan; plan && !run; plan = plan->outer) {
        run = weir__table_get(&plan->known, (weir__key){op, lowering->scope->temp_scope});
        if (run && run->in_body && plan != lowering->plan) run = NULL; /* that was a rehearsal of this turn */
    }
    if (!run) return false;
    if (run->region != lowering->scope->region) {
        weir_fail(
            &lowering->error, WEIR_ERR_INVALID,
            "a shared op appears on both sides of a bind or of a body, where it could mean different things");
        return true;
    }
    weir__step *step = weir__add_step(lowering, &weir__empty_step, op, NULL, 0, 0);
    if (step && !weir__add_edge(run->end, step, 0)) weir__no_memory(&lowering->error);
    return true;
}

static void leave_shared(weir__lowering *lowering, const frame *entered) {
    shared_run *run = weir__lower_take(lowering, sizeof *run);
    if (!run) return;
    *run =
        (shared_run){lowering->scope->region, gather_ends(lowering, entered->ends), lowering->body_depth > 0};
    weir__plan *plan = lowering->plan;
    if (!weir__table_put(&plan->known, &plan->arena, (weir__key){entered->op, lowering->scope->temp_scope},
                         run))
        weir__no_memory(&lowering->error);
}

static bool push_frame(weir__lowering *lowering, const weir_device_op *op) {
    weir__walk *walk = lowering->walk;
    if (!WEIR__RESERVE(walk->frames, walk->capacity, walk->count + 1))
        return !weir__no_memory(&lowering->error);
    walk->frames[walk->count++] = (frame){op, 0, lowering->scope, lowering->after, lowering->ends};
    return true;
}

static void enter(weir__lowering *lowering, const weir_device_op *op) {
    if (++lowering->visits > WEIR__MAX_OP) {
        weir__op_too_large(&lowering->error);
        return;
    }
    if (op->form == WEIR__OP_LEAF) {
        op->lower(op, lowering);
        return;
    }
    if (op->form == WEIR__OP_SHARED && follow_shared(lowering, op)) return;
    if (!push_frame(lowering, op)) return;
    bool scoped = op->form == WEIR__OP_LABEL || op->form == WEIR__OP_BIND || op->form == WEIR__OP_USES;
    weir__scope *scope = scoped ? open_scope(lowering) : NULL;
    if (!scope) return;
    if (op->form == WEIR__OP_LABEL) enter_label(lowering, scope, weir__wrapper_items(op));
    if (op->form == WEIR__OP_BIND) enter_bind(lowering, scope, (const weir__wrapper_op *)op);
    if (op->form == WEIR__OP_USES) enter_uses(lowering, scope, (const weir__wrapper_op *)op);
}

/* The top frame's next child, or NULL when it has no more. */
static const weir_device_op *next_child(weir__lowering *lowering, frame *top) {
    size_t index = top->next_child++;
    if (top->op->form != WEIR__OP_ALL && top->op->form != WEIR__OP_THEN)
        return index ? NULL : ((const weir__wrapper_op *)top->op)->child;
    const weir__list_op *list = (const weir__list_op *)top->op;
    if (index == list->count) return NULL;
    if (top->op->form == WEIR__OP_THEN && index) {
        lowering->after = gather_ends(lowering, top->ends);
        lowering->ends = top->ends;
    }
    return list->children[index];
}

static void leave(weir__lowering *lowering, const frame *top) {
    if (top->op->form == WEIR__OP_BIND) leave_bind(lowering);
    if (top->op->form == WEIR__OP_SHARED) leave_shared(lowering, top);
    if (lowering->error.status) return; /* the scope stays, for its label */
    lowering->scope = top->scope;
    lowering->after = top->after;
}

static weir_status walk_op(weir__lowering *lowering, const weir_device_op *op) {
    weir__walk *walk = lowering->walk;
    size_t base = walk->count;
    enter(lowering, op);
    while (walk->count > base && !lowering->error.status) {
        const weir_device_op *child = next_child(lowering, &walk->frames[walk->count - 1]);
        if (!child)
            leave(lowering, &walk->frames[--walk->count]);
        else if (!lowering->error.status)
            enter(lowering, child);
    }
    walk->count = base;
    return lowering->error.status;
}

weir_status weir__lower_instead(weir__lowering *lowering, const weir_device_op *op) {
    weir__wrapper_op *wrapper = weir__lower_take(lowering, sizeof *wrapper);
    if (!wrapper) return WEIR_ERR_NO_MEMORY;
    *wrapper = (weir__wrapper_op){.op.form = WEIR__OP_LEAF, .child = (weir_device_op *)op};
    weir__scope *scope = push_frame(lowering, &wrapper->op) ? open_scope(lowering) : NULL;
    if (scope) scope->temp_scope = ++lowering->plan->scopes;
    return lowering->error.status;
}

weir_status weir__lower_body(weir__lowering *lowering, const weir_device_op *op, weir__steps *body) {
    if (lowering->body_depth == MAX_BODY)
        return WEIR__FAIL(&lowering->error, WEIR_ERR_LIMIT, "control flow is nested past the limit of %d",
                          MAX_BODY);
    char outside[offsetof(weir__lowering, visits)];
    memcpy(outside, lowering, sizeof outside);
    weir__scope *scope = open_scope(lowering);
    if (!scope) return WEIR_ERR_NO_MEMORY;
    scope->region = scope;
    scope->declared = NULL; /* the step around the body has them */
    lowering->steps = body;
    lowering->after = lowering->ends = NULL;
    lowering->before_body = NULL;
    lowering->body_depth++;
    if (walk_op(lowering, op)) return lowering->error.status;
    weir__forget_body_writes(lowering);
    memcpy(lowering, outside, sizeof outside);
    return lowering->error.status;
}

weir_status weir__lower(weir__plan *plan, weir__walk *walk, const weir_device_op *op,
                        const weir__scope *scope, weir_error *error) {
    static const weir__scope outermost;
    weir_status status = weir_op_status(op, error);
    if (status) return status;
    weir__lowering lowering;
    memset(&lowering, 0, offsetof(weir__lowering, error.message));
    lowering.plan = plan;
    lowering.steps = &plan->steps;
    lowering.walk = walk;
    lowering.scope = scope ? scope : &outermost;
    status = walk_op(&lowering, op);
    if (plan->several && !status) status = weir__locate_rest(&lowering);
    for (weir__resource *temp = plan->has_temps ? plan->resources : NULL; temp; temp = temp->next)
        weir__range_set_free(&temp->filled);
    if (walk->capacity > FRAMES_KEPT) {
        free(walk->frames);
        *walk = (weir__walk){0};
    }
    return status ? weir__propagate(error, &lowering.error, lowering.scope->label) : WEIR_OK;
}
