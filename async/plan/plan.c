#include "async/plan/plan.h"

#include "async/plan/op_launch.h"
#include "core/memory/claim.h"

#include <stdio.h>
#include <string.h>

const weir__step_kind weir__empty_step = {.name = "empty", .freezable = true};
const weir__step_kind weir__join_step = {.name = "join", .freezable = true};

weir__step *weir__step_new(weir__plan *plan, const weir__step_kind *kind, size_t access_room) {
    weir__step *step = weir__arena_take(&plan->arena, sizeof *step + access_room * sizeof(weir__access));
    if (!step) return NULL;
    /* In halves, because a compiler clears this much at once with an instruction that is slow to start. */
    memset(step, 0, offsetof(weir__step, link));
    step->kind = kind;
    step->plan = plan;
    step->accesses = (weir__access *)(step + 1);
    memset(&step->link, 0, sizeof *step - offsetof(weir__step, link));
    step->after_retirement = kind->on_host;
    step->writes_late = kind->copies_out;
    return step;
}

void weir__steps_insert(weir__steps *steps, weir__step *previous, weir__step *step) {
    weir__step **place = previous ? &previous->next : &steps->first;
    step->next = *place;
    *place = step;
    if (!step->next) steps->last = step;
    steps->count++;
}

bool weir__add_edge(weir__step *from, weir__step *to, unsigned flags) {
    if (from->out && from->out->to == to) {
        from->out->flags |= flags;
        return true;
    }
    weir__edge *edge = WEIR__TAKE(&to->plan->arena, weir__edge, 1);
    if (!edge) return false;
    *edge = (weir__edge){.from = from, .to = to, .next_in = to->in, .next_out = from->out, .flags = flags};
    to->in = from->out = edge;
    to->unissued += !from->issued;
    to->unretired++;
    return true;
}

const char *weir__step_name(const weir__step *step) {
    const weir__function *function = weir__step_function(step);
    return function ? function->name : step->kind->name;
}

weir_status weir__refuse_access(const weir__step *step, const weir__resource *resource, weir_status status,
                                weir_error *error) {
    const char *param = weir__step_param(step, resource);
    char role[320];
    snprintf(role, sizeof role, param ? "%s%s%s: '%s'" : "%s%s%s: %s", step->label ? step->label : "",
             step->label ? ": " : "", weir__step_name(step), param ? param : weir__kind_name(resource->kind));
    return weir__claim_failure(status, role, error);
}

weir_status weir__refuse_unwritten(const weir__step *step, const weir__access *access, weir_error *error) {
    const char *param = weir__step_param(step, access->resource);
    if (!param)
        return WEIR__INVALID(error, "%s: a temp is read before anything writes it", weir__step_name(step));
    return WEIR__INVALID(
        error, "%s: '%s' is a temp that is read before anything writes it%s", weir__step_name(step), param,
        access->mode & WEIR__WRITE ? " (mark the parameter WEIR_OUT if the kernel only writes it)" : "");
}
