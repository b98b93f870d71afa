#include "async/plan/assign_context.h"

#define REFUSE(...) WEIR__INVALID(&lowering->error, __VA_ARGS__)

int weir__plan_context_index(const weir__plan *plan, weir_context *context) {
    weir__context_list *contexts = plan->contexts;
    int index = weir__context_index(contexts, context);
    if (index >= 0 || !weir__is_dry_run(plan)) return index;
    if (context->driver != plan->context->driver || contexts->count == WEIR__MAX_CONTEXTS) return -1;
    contexts->at[contexts->count] = context;
    return (int)contexts->count++;
}

void weir__plan_keep_to_context(weir__plan *plan, const weir_context *context) {
    int index = context == plan->context ? 0 : weir__context_index(plan->contexts, context);
    if (index < 0) return;
    plan->single_context = true;
    plan->default_context = (uint8_t)index;
}

weir_status weir__set_next_context(weir__lowering *lowering, weir_context *context, const char *step_name,
                                   const char *thing) {
    const weir__plan *plan = lowering->plan;
    if (context != plan->context && weir__plan_context_index(plan, context) < 0)
        return REFUSE("%s: the %s belongs to another context%s", step_name, thing,
                      weir__is_dry_run(plan) ? "" : ", which has not been added to the runtime");
    if (plan->contexts) lowering->next_context = context;
    return WEIR_OK;
}

/* It does nothing unless the resource is a temp that has no context yet. */
static void assign_temp(weir__resource *resource, uint8_t index) {
    if (resource->kind != WEIR__TEMP || resource->has_context) return;
    resource->has_context = true;
    resource->context_index = index;
}

static bool belongs_to_a_context(const weir__resource *resource) {
    return resource->has_context || resource->kind == WEIR__PINNED;
}

weir_status weir__assign_operand_context(weir__lowering *lowering, weir__resource *resource,
                                         const char *role) {
    int index = weir__context_index(lowering->plan->contexts, lowering->next_context);
    assign_temp(resource, (uint8_t)index);
    if (!belongs_to_a_context(resource) || resource->context_index == index) return WEIR_OK;
    return REFUSE("'%s' %s context %d of the runtime, but this runs on context %d; copy it there first", role,
                  resource->kind == WEIR__TEMP ? "is a temp that lives on" : "belongs to",
                  resource->context_index, index);
}

/* For a graph, and for a run that is pinned to a stream. The first context that a graph needs becomes its
 * own. */
static weir_status require_single_context(weir__lowering *lowering, const weir__step *step, uint8_t index) {
    weir__plan *plan = lowering->plan;
    if (!plan->single_context) plan->default_context = index;
    plan->single_context = true;
    if (index == plan->default_context) return WEIR_OK;
    if (!weir__is_freezing(plan))
        return REFUSE("%s runs on context %d of the runtime, but the run is pinned to a stream of context %d",
                      weir__step_name(step), index, plan->default_context);
    return WEIR__FAIL(
        &lowering->error, WEIR_ERR_UNSUPPORTED,
        "%s: the op spans contexts %d and %d, but a graph runs on one; freeze each context's part, "
        "and submit the replays with the copies between them",
        weir__step_name(step), plan->default_context, index);
}

weir_status weir__assign_step_context(weir__lowering *lowering, weir__step *step) {
    if (lowering->next_context) {
        step->has_context = true;
        step->context_index = (uint8_t)weir__context_index(lowering->plan->contexts, lowering->next_context);
        lowering->next_context = NULL;
    }
    if (!weir__is_freezing(lowering->plan)) return WEIR_OK;
    weir_status status = WEIR_OK;
    if (step->has_context) status = require_single_context(lowering, step, step->context_index);
    for (uint32_t i = 0; !status && i < step->access_count; i++) {
        const weir__resource *resource = step->accesses[i].resource;
        if (belongs_to_a_context(resource))
            status = require_single_context(lowering, step, resource->context_index);
    }
    return status;
}

/* A graph that nothing else ties to a context goes where a slot's default is. */
static void assign_by_slot_defaults(weir__plan *plan) {
    for (const weir__resource *slot = plan->resources; slot && !plan->single_context; slot = slot->next) {
        if (slot->kind != WEIR__SLOT || !slot->buffer || !slot->buffer->slot_default) continue;
        int index = weir__context_index(plan->contexts, slot->buffer->slot_default->root->context);
        if (index < 0) continue;
        plan->single_context = true;
        plan->default_context = (uint8_t)index;
    }
}

static bool needs_context(const weir__step *step) {
    return !step->has_context && weir__is_for_device(step);
}

static void assign_step(weir__step *step, uint8_t index) {
    step->has_context = true;
    step->context_index = index;
    for (uint32_t i = 0; i < step->access_count; i++) assign_temp(step->accesses[i].resource, index);
}

static void assign_by_device_memory(weir__step *step) {
    for (uint32_t i = 0; needs_context(step) && i < step->access_count; i++) {
        const weir__resource *resource = step->accesses[i].resource;
        if (resource->has_context) assign_step(step, resource->context_index);
    }
}

/* Any context can copy or fill pinned memory, but the one that it belongs to is the better choice. */
static void assign_by_pinned_memory(weir__step *step) {
    for (uint32_t i = 0; needs_context(step) && i < step->access_count; i++) {
        const weir__resource *resource = step->accesses[i].resource;
        if (resource->kind == WEIR__PINNED) assign_step(step, resource->context_index);
    }
}

weir_status weir__assign_remaining_contexts(weir__lowering *lowering) {
    weir__plan *plan = lowering->plan;
    if (weir__is_freezing(plan)) {
        assign_by_slot_defaults(plan);
        return WEIR_OK;
    }
    /* A first pass gives temps their contexts, which earlier steps can follow in the second. */
    for (weir__step *step = plan->steps.first; step; step = step->next) assign_by_device_memory(step);
    for (weir__step *step = plan->steps.first; step; step = step->next) {
        assign_by_device_memory(step);
        if (!plan->single_context) assign_by_pinned_memory(step);
        if (needs_context(step)) assign_step(step, plan->default_context);
        if (plan->single_context && step->has_context &&
            require_single_context(lowering, step, step->context_index))
            return lowering->error.status;
    }
    for (weir__resource *resource = plan->resources; resource; resource = resource->next)
        assign_temp(resource, plan->default_context);
    return WEIR_OK;
}
