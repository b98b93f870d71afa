/* Runs within a step. The step has its place in the order for everything that it declares, so the nested run
 * needs ordering only within itself, as long as it touches nothing else. */
#include "async/sched/run.h"

#include "async/plan/order.h"
#include "core/memory/claim.h"

enum { MAX_NESTING = 256 };

const weir__scope *weir__nested_scope(weir__lowering *lowering, const void *region) {
    weir__scope *scope = weir__lower_take(lowering, sizeof *scope);
    if (!scope) return NULL;
    *scope = *lowering->scope;
    scope->declared = NULL;
    scope->region = region;
    return scope;
}

static weir__range in_memory(const weir__access *access) {
    return (weir__range){access->resource->address + access->range.begin,
                         access->resource->address + access->range.end};
}

/* Claims what was made for it, under an id of its own, so that a submission cannot race with it. */
static weir_status claim_new_buffers(weir__run *run, uint64_t made, weir_error *error) {
    uint64_t owner = weir__new_owner_id();
    for (weir__resource *resource = run->plan.resources; resource; resource = resource->next) {
        if (!weir__has_memory(resource->kind) || resource->sealed || !resource->first_user) continue;
        resource->borrowed = resource->buffer->serial < made;
        weir_status status =
            resource->borrowed ? WEIR_OK : weir__claim(resource->buffer, owner, resource->written);
        if (status) return weir__refuse_access(resource->first_user, resource, status, error);
        resource->claimed = !resource->borrowed;
    }
    return WEIR_OK;
}

static weir_status check_declared(const weir__run *run, weir_error *error) {
    weir__range_set touched = {0}, written = {0};
    weir_status status = WEIR_OK;
    for (uint32_t i = 0; !status && i < run->parent->access_count; i++) {
        const weir__access *access = &run->parent->accesses[i];
        if (!weir__range_set_add(&touched, in_memory(access)) ||
            (access->mode & WEIR__WRITE && !weir__range_set_add(&written, in_memory(access))))
            status = weir__no_memory(error);
    }
    for (const weir__step *step = run->plan.steps.first; !status && step; step = step->next) {
        for (uint32_t i = 0; !status && i < step->access_count; i++) {
            const weir__access *access = &step->accesses[i];
            bool writes = access->mode & WEIR__WRITE;
            if (access->resource->borrowed &&
                !weir__range_set_contains(writes ? &written : &touched, in_memory(access)))
                status = WEIR__INVALID(error, "%s: %s %s a buffer that was not declared for that",
                                       run->parent->kind->name, weir__step_name(step),
                                       writes ? "writes" : "reads");
        }
    }
    weir__range_set_free(&touched);
    weir__range_set_free(&written);
    return status;
}

static weir_status plan_nested(weir__run *run, const weir__scope *scope, uint64_t made, weir_error *error) {
    if (run->depth > MAX_NESTING)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "runs are nested past the limit of %d", MAX_NESTING);
    weir_status status = weir__lower(&run->plan, &run->plan.runtime->walk, run->op, scope, error);
    if (!status) status = claim_new_buffers(run, made, error);
    if (!status) status = check_declared(run, error);
    if (!status && !weir__order(&run->plan, &run->plan.steps, NULL)) status = weir__no_memory(error);
    return status;
}

void weir__step_nest(weir__step *step, weir_device_op *op, const weir__scope *scope, uint64_t made) {
    weir__run *outer = weir__run_of(step), *run = weir__run_new(step->plan->runtime, op);
    weir_error error = {0};
    if (run) {
        run->root = outer->root;
        run->parent = step;
        run->depth = outer->depth + 1;
        run->plan.outer = &outer->plan;
        run->plan.home = outer->plan.home;
        run->plan.confined = outer->plan.confined;
        if (!plan_nested(run, scope, made, &error)) {
            weir__step_hold(step, WEIR__NESTING, NULL);
            weir__list_append(&run->root->nested, &run->link);
            weir__run_begin(run);
            return;
        }
        weir__run_free(run);
    }
    weir__no_memory(&error);
    weir__step_fail(step, &error);
    weir__step_resume(step);
}
