#include "async/plan/standalone.h"

#include "async/plan/lower.h"
#include "async/plan/order.h"

typedef struct {
    weir__plan plan;
    weir__context_list contexts;
} standalone_plan;

weir__plan *weir__plan_new(weir__plan_purpose purpose, const weir__context_list *contexts,
                           uint64_t runtime_id, const weir_device_op *op, weir_error *error) {
    standalone_plan *own = weir__calloc(1, sizeof *own);
    if (!own) {
        weir__no_memory(error);
        return NULL;
    }
    size_t count = contexts->count; /* read once, since the runtime's thread may add one */
    for (size_t i = 0; i < count; i++) own->contexts.at[i] = contexts->at[i];
    atomic_init(&own->contexts.count, count);
    weir__plan_init(&own->plan, purpose, &own->contexts, runtime_id, 1);
    if (!weir__lower(&own->plan, op, NULL, error)) return &own->plan;
    weir__plan_free(&own->plan);
    return NULL;
}

weir__plan *weir__plan_dry_run(weir_context *context, const weir_device_op *op, weir_error *error) {
    if (weir_op_status(op, error) || weir__context_check(context, error)) return NULL;
    return weir__plan_new(WEIR__FOR_DRY_RUN, &(weir__context_list){.at = {context}, .count = 1}, 0, op,
                          error);
}

/* It recurses as control flow nests, at most 16 deep. */
static bool order_with_bodies(weir__plan *plan, weir__step_list *steps) {
    if (!weir__order(plan, steps, NULL)) return false;
    for (const weir__step *step = steps->first; step; step = step->next) {
        weir__control *control = weir__step_control(step);
        if (control && !order_with_bodies(plan, &control->body)) return false;
    }
    return true;
}

bool weir__plan_order(weir__plan *plan) {
    return order_with_bodies(plan, &plan->steps);
}

void weir__plan_free(weir__plan *plan) {
    if (!plan) return;
    weir__arena_free(&plan->arena);
    free(WEIR__CONTAINER(plan, standalone_plan, plan));
}

weir_status weir_op_check(weir_context *context, const weir_device_op *op, weir_error *error) {
    WEIR__LOCAL_ERROR(cause);
    weir__plan *plan = weir__plan_dry_run(context, op, &cause);
    if (!plan) return weir__propagate(error, &cause, NULL);
    weir__plan_free(plan);
    return WEIR_OK;
}
