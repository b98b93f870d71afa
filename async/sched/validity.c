#include "async/sched/validity.h"

#include "async/plan/effects.h"
#include "async/sched/stop.h"

static bool is_tracked(const weir__access *access) {
    return weir__has_memory(access->resource->kind) && !(access->mode & WEIR__SCRATCH);
}

typedef struct {
    const weir__step *step;
    const weir__resource *invalid;
} input_check;

static bool check_input(void *data, const weir__access *effect) {
    input_check *check = data;
    if (!(effect->mode & WEIR__READ)) return true;
    const weir__resource *resource = effect->resource;
    if (resource->kind == WEIR__HOST && check->step->host_input_missing) check->invalid = resource;
    if (is_tracked(effect) && !(effect->mode & WEIR__IN_BODY) &&
        !weir__region_is_valid(resource->buffer, weir__access_region(effect)))
        check->invalid = resource;
    return !check->invalid;
}

bool weir__check_each_input(weir__step *step) {
    input_check check = {.step = step};
    if (weir__visit_effects(step, NULL, check_input, &check)) return true;
    weir_error error = {0};
    if (check.invalid)
        weir__refuse_access(step, check.invalid, WEIR_ERR_DEPENDENCY, &error);
    else
        weir__no_memory(&error);
    weir__run_fail(weir__root_of(step), &error, NULL); /* the message has the label already */
    return false;
}

static bool update_output(void *data, const weir__access *effect) {
    const weir__step *step = data;
    if (effect->mode & WEIR__WRITE && is_tracked(effect))
        weir__set_validity(effect->resource->buffer, weir__access_region(effect), !step->skipped);
    return true;
}

void weir__update_each_output(weir__step *step) {
    if (step->skipped && weir__root_of(step)->refused) return; /* a refusal changes nothing */
    if (!step->skipped && step->kind->runs_children) return;
    if (weir__visit_effects(step, NULL, update_output, step) || !step->skipped) return;
    /* With no memory to find its effects, all that it might have written is invalid. */
    for (uint32_t i = 0; i < step->access_count; i++) update_output(step, &step->accesses[i]);
}
