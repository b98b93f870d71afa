#include "async/sched/child_run.h"

#include "async/plan/claims.h"
#include "async/plan/lower.h"
#include "async/sched/admit.h"
#include "async/sched/deferred_failure.h"
#include "async/sched/step.h"
#include "core/memory/buffer_check.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_DEPTH = 256 };

static weir__region address_span(const weir__access *access) {
    cu_address start = access->resource->address;
    return weir__region_of((weir__range){start + access->range.begin, start + access->range.end});
}

/* Names the buffer as its step knows it, and by its kind, type, count and address. */
static weir_status refuse_undeclared(const weir__step *step, const weir__access *access, weir_error *error) {
    const weir__resource *resource = access->resource;
    const char *param = weir__step_param(step, resource);
    char role[160] = "", elements[64] = "", address[32] = "";
    if (param) snprintf(role, sizeof role, "'%s', ", param);
    if (resource->kind != WEIR__TEMP)
        snprintf(address, sizeof address, " at %#" PRIx64, (uint64_t)resource->address);
    size_t size = weir_type_size(resource->buffer->type);
    if (weir__access_bytes(access) != resource->bytes)
        snprintf(elements, sizeof elements, "elements %" PRIu64 " to %" PRIu64 " of ",
                 access->range.begin / size, (access->range.end - 1) / size);
    return WEIR__INVALID(error, "%s: %s%s%s %s %s%s%s of %s[%zu]%s, which was not declared for that",
                         weir__run_of(step)->parent->kind->name, step->label ? step->label : "",
                         step->label ? ": " : "", weir__step_name(step),
                         access->mode & WEIR__WRITE ? "writes" : "reads", role, elements,
                         weir__kind_name(resource->kind), weir_type_name(resource->buffer->type),
                         resource->buffer->count, address);
}

typedef struct {
    weir__byte_set touched, written;
} declared_bytes;

/* It recurses as control flow nests, at most 16 deep. */
static weir_status check_steps(const weir__step_list *steps, const declared_bytes *declared,
                               weir_error *error) {
    for (const weir__step *step = steps->first; step; step = step->next) {
        for (const weir__access *access = step->accesses; access < step->accesses + step->access_count;
             access++) {
            if (!access->resource->inherited || access->mode & WEIR__IN_BODY) continue;
            const weir__byte_set *allowed =
                access->mode & WEIR__WRITE ? &declared->written : &declared->touched;
            if (!weir__byte_set_contains(allowed, address_span(access)))
                return refuse_undeclared(step, access, error);
        }
        const weir__control *control = weir__step_control(step);
        if (control && check_steps(&control->body, declared, error)) return error->status;
    }
    return WEIR_OK;
}

static weir_status check_declared(const weir__run *child, weir_error *error) {
    if (weir__step_control(child->parent)) return WEIR_OK; /* that step has every access of its body */
    declared_bytes declared = {0};
    weir_status status = WEIR_OK;
    for (uint32_t i = 0; !status && i < child->parent->access_count; i++) {
        const weir__access *access = &child->parent->accesses[i];
        if (!weir__byte_set_add(&declared.touched, address_span(access)) ||
            (access->mode & WEIR__WRITE && !weir__byte_set_add(&declared.written, address_span(access))))
            status = weir__no_memory(error);
    }
    if (!status) status = check_steps(&child->plan.steps, &declared, error);
    weir__byte_set_free(&declared.touched);
    weir__byte_set_free(&declared.written);
    return status;
}

static weir_status make_plan(weir__run *child, const weir__scope *scope, uint64_t first_new_buffer,
                             weir_error *error) {
    if (child->depth > MAX_DEPTH)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "runs are nested past the limit of %d", MAX_DEPTH);
    weir_status status = weir__lower(&child->plan, child->op, scope, error);
    if (!status && child->plan.has_temps) status = weir__temps_prepare(child, error);
    if (!status) status = weir__plan_claim_new_buffers(&child->plan, first_new_buffer, error);
    if (!status) status = check_declared(child, error);
    if (!status && child->plan.has_groups) status = weir__run_check_groups(child, error);
    if (!status && !weir__run_order(child, NULL)) status = weir__no_memory(error);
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
    weir__run_pass_on_failure(child);
    weir__run_free(child);
    weir__step_resume(step);
}
