/* The op that runs another through a template, and its lead, which waits for an instance as a replay does. */
#include "core/base/testing_hooks.h"
#include "core/memory/guard.h"
#include "graph/template/match.h"

#include <string.h>

typedef struct {
    weir_device_op op;
    weir_template *through;
    weir_device_op *inner;
} through_op;

typedef struct {
    weir__lead lead;
    bool must_run_eagerly;
} template_lead;

static weir_template *template_of(const weir__step *step) {
    return ((const through_op *)step->op)->through;
}

static void release(weir__step *step) {
    weir_template *through = template_of(step);
    weir__group_instance *instance = ((weir__lead *)step->state)->instance;
    if (!instance) return;
    weir__step *waiter = weir__step_queue_first(&through->waiters);
    if (waiter) {
        ((weir__lead *)waiter->state)->instance = instance;
        weir__step_resume(waiter);
        return;
    }
    weir__list_prepend(&through->idle, &instance->link);
    through->in_use--;
}

static const weir__step_kind release_step = {.name = "template", .work = WEIR__NO_WORK, .release = release};

/* The temps stay in the instance's arena, since a cap may leave no other memory for them. */
static bool run_eagerly(weir__step *step) {
    const weir__lead *lead = step->state;
    weir__template_count(template_of(step), WEIR_TEMPLATE_EAGER_RUNS, 1);
    for (uint32_t i = 0; i < lead->structure->temp_count; i++)
        if (lead->temps[i]) lead->temps[i]->address = weir__lead_temp_address(lead, i);
    if (!weir__group_dissolve_in_order(step, &release_step)) weir__step_fail_no_memory(step);
    return false;
}

static bool is_outside_temp(const weir__outline *outline, const weir__resource *resource) {
    return resource->kind == WEIR__TEMP && !resource->inherited && !outline->temp_numbers[resource->index];
}

/* A temp that steps outside the group use too gets its memory from the scheduler, which must be before the
 * lead is issued. */
static bool take_outside_temps(weir__step *lead, const weir__outline *outline) {
    const weir__step *end = weir__group_end(lead);
    size_t count = 0;
    for (const weir__step *member = lead->next; member != end; member = member->next)
        for (uint32_t i = 0; i < member->access_count; i++)
            count += is_outside_temp(outline, member->accesses[i].resource);
    lead->accesses = WEIR__TAKE(&lead->plan->arena, weir__access, count);
    if (!lead->accesses) return false;
    for (const weir__step *member = lead->next; count && member != end; member = member->next)
        for (const weir__access *access = member->accesses; access < member->accesses + member->access_count;
             access++)
            if (is_outside_temp(outline, access->resource))
                weir__step_add_accesses(
                    lead, &(weir__access){.resource = access->resource, .mode = WEIR__SCRATCH}, 1);
    return true;
}

static weir_status check_group(weir__step *step, weir_error *error) {
    weir_template *through = template_of(step);
    weir__outline *outline = &through->outline;
    const weir__plan *plan = step->plan;
    weir__match match;
    if (!weir__outline_steps(outline, step->next, weir__group_end(step)))
        return weir__refuse_outline(outline, WEIR_ERR_INVALID, error);
    weir_status status = weir__match_template(through, step, &match, error);
    if (status) return status;
    if (plan->contexts && plan->contexts->at[outline->context_index] != through->context)
        return WEIR__INVALID(error, "template: the op is on another context than the template");
    ((template_lead *)step->state)->must_run_eagerly = match.must_run_eagerly;
    for (uint32_t i = 0; i < outline->temp_count; i++) outline->temps[i]->placed_by_lead = true;
    if ((plan->has_temps && !take_outside_temps(step, outline)) ||
        !weir__lead_init(step, outline, through->structure, match.temps))
        return weir__no_memory(error);
    return WEIR_OK;
}

static bool take_instance(weir__step *step) {
    weir_template *through = template_of(step);
    weir__lead *lead = step->state;
    if (lead->instance) return true;
    /* Runs that would only wait on the device leave some instances for those that can start. */
    if (through->in_use >= WEIR__MAX(through->instance_count / 2, 2) && weir__step_wait_for_device(step))
        return false;
    if (!weir__lead_take_instance(step, &through->idle)) {
        weir__step_wait_in(step, &through->waiters);
        return false;
    }
    through->in_use++;
    return true;
}

static bool can_launch(const weir__step *step) {
    return !((const template_lead *)step->state)->must_run_eagerly && !weir__testing_hooks_are_in_use() &&
           weir__group_is_all_valid(step);
}

/* An instance keeps its temps' guarded allocations while their sizes repeat, so that it needs no patches. */
static void drop_stale_guards(struct weir__template_instance *own, const weir__lead *lead) {
    enum { MULTIPLIER = 1000003 };
    uint64_t hash = 0;
    for (uint32_t i = 0; i < lead->structure->temp_count; i++)
        hash = hash * MULTIPLIER + (lead->temps[i] ? lead->temps[i]->bytes : 0);
    if (hash != own->temp_sizes_hash) weir__unplace_all(own->arena);
    own->temp_sizes_hash = hash;
}

static bool prepare(weir__step *step) {
    weir__lead *lead = step->state;
    if (lead->is_patched) return true;
    if (!take_instance(step)) return false;
    struct weir__template_instance *own = lead->instance->owner;
    lead->arena = own->arena;
    if (own->arena && weir__uses_guards(template_of(step)->context)) drop_stale_guards(own, lead);
    cu_address staging = own->pinned->address + WEIR__POOL_ALIGNMENT;
    for (int way = 0; way < WEIR__STAGING_WAYS; way++) {
        lead->staging[way] = staging;
        staging += template_of(step)->staging_bytes[way];
    }
    if (!can_launch(step) || !weir__lead_patch(step)) return run_eagerly(step);
    return weir__lead_copy_in(step);
}

static void issued(weir__step *step, weir__timeline *timeline) {
    weir__lead_issued(step, timeline);
    weir__template_count(template_of(step), WEIR_TEMPLATE_LAUNCHES, 1);
    weir__template_count(template_of(step), WEIR_TEMPLATE_PATCHES,
                         ((const weir__lead *)step->state)->patches);
}

static const weir__step_kind lead_step = {.name = "template",
                                          .check_group = check_group,
                                          .prepare = prepare,
                                          .enqueue = weir__lead_launch,
                                          .issued = issued,
                                          .finish = weir__lead_finish,
                                          .release = release};

static weir_status lower(const weir_device_op *op, weir__lowering *lowering) {
    const through_op *own = (const through_op *)op;
    const weir__plan *plan = lowering->plan;
    /* A body is lowered here only to be checked, and again each time that it runs. */
    if (plan->purpose != WEIR__FOR_RUN || lowering->in_group || lowering->at.body_depth)
        return weir__lower_in_place(lowering, own->inner);
    if (own->through->runtime_id != plan->runtime_id)
        return WEIR__INVALID(&lowering->error, "template: it was made for another runtime");
    template_lead *state = weir__lower_alloc(lowering, sizeof *state);
    if (!state) return lowering->error.status;
    memset(state, 0, sizeof *state);
    weir__step *step = weir__lower_group(lowering, &lead_step, own->inner, &state->lead.group.last);
    if (!step) return lowering->error.status;
    step->op = op;
    step->state = state;
    return WEIR_OK;
}

static void destroy(void *object) {
    through_op *own = object;
    weir_unref(own->inner);
    weir_unref(own->through);
    free(own);
}

weir_device_op *weir_op_through(weir_template *through, weir_device_op *op) {
    op = weir__op_or_error(op);
    if (op->form == WEIR__OP_ERROR) return op;
    through_op *own = through ? weir__op_new(sizeof *own, WEIR__OP_LEAF, lower, destroy) : NULL;
    if (!own) {
        weir_unref(op);
        return through ? weir__op_no_memory()
                       : weir__op_fail(WEIR_ERR_INVALID, "through: the template is NULL");
    }
    own->through = weir_ref(through);
    own->inner = op;
    return &own->op;
}
