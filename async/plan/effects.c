#include "async/plan/effects.h"

#include "async/plan/plan.h"

unsigned weir__mode_in_body(const weir__plan *plan, unsigned mode) {
    /* What the body does not get to write must come out of a replay as it went in. */
    if (weir__is_freezing(plan) && !(mode & WEIR__SCRATCH)) mode |= WEIR__READ;
    return mode | WEIR__IN_BODY;
}

typedef struct {
    const weir__plan *plan;
    weir__effect_visitor *visit;
    void *data;
} body_visit;

static bool visit_in_body(void *data, const weir__access *effect) {
    const body_visit *outer = data;
    weir__access moved = *effect;
    moved.mode = weir__mode_in_body(outer->plan, moved.mode);
    return outer->visit(outer->data, &moved);
}

/* It recurses as control flow nests, at most 16 deep. */
bool weir__visit_effects(const weir__step *step, const weir__values *values, weir__effect_visitor *visit,
                         void *data) {
    if (step->kind->visit_effects) return step->kind->visit_effects(step, visit, data);
    for (const weir__access *access = step->accesses; access < step->accesses + step->access_count;
         access++) {
        if (access->mode & WEIR__IN_BODY) continue;
        weir__access effect = weir__counted_part(access, weir__step_count(step, access), values);
        if (!visit(data, &effect)) return false;
    }
    const weir__control *control = weir__step_control(step);
    for (const weir__step *inner = control ? control->body.first : NULL; inner; inner = inner->next)
        if (!weir__visit_effects(inner, values, visit_in_body, &(body_visit){step->plan, visit, data}))
            return false;
    return true;
}
