#include "async/sched/child_run.h"

#include "async/plan/claims.h"
#include "async/plan/lower.h"
#include "async/plan/order.h"
#include "async/sched/admit.h"
#include "async/sched/step.h"

enum { MAX_DEPTH = 256 };

static weir__range address_range(const weir__access *access) {
    return (weir__range){access->resource->address + access->range.begin,
                         access->resource->address + access->range.end};
}

static weir_status check_step(const weir__step *step, const weir__range_set *touched,
                              const weir__range_set *written, weir_error *error) {
    for (uint32_t i = 0; i < step->access_count; i++) {
        const weir__access *access = &step->accesses[i];
        bool writes = access->mode & WEIR__WRITE;
        if (!access->resource->inherited) continue;
        if (weir__range_set_contains(writes ? written : touched, address_range(access))) continue;
        return WEIR__INVALID(error, "%s: %s %s a buffer that was not declared for that",
                             weir__run_of(step)->parent->kind->name, weir__step_name(step),
                             writes ? "writes" : "reads");
    }
    return WEIR_OK;
}

static weir_status check_declared(const weir__run *child, weir_error *error) {
    weir__range_set touched = {0}, written = {0};
    weir_status status = WEIR_OK;
    for (uint32_t i = 0; !status && i < child->parent->access_count; i++) {
        const weir__access *access = &child->parent->accesses[i];
        if (!weir__range_set_add(&touched, address_range(access)) ||
            (access->mode & WEIR__WRITE && !weir__range_set_add(&written, address_range(access))))
            status = weir__no_memory(error);
    }
    for (const weir__step *step = child->plan.steps.first; !status && step; step = step->next)
        status = check_step(step, &touched, &written, error);
    weir__range_set_free(&touched);
    weir__range_set_free(&written);
    return status;
}

static weir_status make_plan(weir__run *child, const weir__scope *scope, uint64_t first_new_buffer,
                             weir_error *error) {
    if (child->depth > MAX_DEPTH)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "runs are nested past the limit of %d", MAX_DEPTH);
    weir_status status = weir__lower(&child->plan, child->op, scope, error);
    if (!status) status = weir__plan_claim_new_buffers(&child->plan, first_new_buffer, error);
    if (!status) status = check_declared(child, error);
    if (!status && !weir__order(&child->plan, &child->plan.steps, NULL)) status = weir__no_memory(error);
    return status;
}

void weir__start_child_run(weir__step *step, weir_device_op *op, const weir__scope *scope,
                           uint64_t first_new_buffer) {
    weir__run *parent = weir__run_of(step);
    weir__run *child = weir__run_new(parent->scheduler, op);
    if (!child) {
        weir__step_fail_no_memory(step);
        weir__step_resume(step);
        return;
    }
    child->root = parent->root;
    child->parent = step;
    child->depth = parent->depth + 1;
    child->plan.parent = &parent->plan;
    child->plan.default_context = parent->plan.default_context;
    child->plan.single_context = parent->plan.single_context;
    weir_error error = {0};
    if (make_plan(child, scope, first_new_buffer, &error)) {
        weir__run_free(child);
        weir__step_fail(step, &error);
        weir__step_resume(step);
        return;
    }
    weir__step_suspend(step, WEIR__RUNNING_CHILD);
    weir__list_append(&child->root->children, &child->link);
    weir__run_begin(child);
}

void weir__finish_child_run(weir__run *child) {
    if (child->unretired_steps) return;
    weir__step *step = child->parent;
    WEIR__ASSERT(step->phase == WEIR__RUNNING_CHILD);
    weir__run_free(child);
    weir__step_resume(step);
}
