#include "async/sched/validity.h"

#include "async/sched/stop.h"
#include "core/memory/validity.h"

static bool is_tracked(const weir__access *access) {
    return weir__has_memory(access->resource->kind) && !(access->mode & WEIR__SCRATCH);
}

static const weir__resource *invalid_input(const weir__step *step) {
    for (uint32_t i = 0; i < step->access_count; i++) {
        const weir__access *access = &step->accesses[i];
        if (!(access->mode & WEIR__READ)) continue;
        if (access->resource->kind == WEIR__HOST && step->host_input_missing) return access->resource;
        if (access->mode & WEIR__IN_BODY || !is_tracked(access) ||
            !weir__any_invalid(access->resource->buffer))
            continue;
        for (size_t row = 0; row < weir__row_count(access); row++)
            if (!weir__is_valid(access->resource->buffer, weir__row(access, row))) return access->resource;
    }
    return NULL;
}

/* Nearly always there is nothing, and this is all that a step pays for. */
static inline bool touches_anything_invalid(const weir__step *step) {
    for (const weir__access *access = step->accesses, *end = access + step->access_count; access < end;
         access++)
        if (weir__has_memory(access->resource->kind) && weir__any_invalid(access->resource->buffer))
            return true;
    return false;
}

__attribute__((noinline)) static bool check_inputs(weir__step *step) {
    const weir__resource *invalid = invalid_input(step);
    if (!invalid) return true;
    weir_error error = {0};
    weir__refuse_access(step, invalid, WEIR_ERR_DEPENDENCY, &error);
    weir__run_fail(weir__root_of(step), &error, NULL); /* the message has the label already */
    return false;
}

bool weir__check_inputs_are_valid(weir__step *step) {
    if (!step->host_input_missing && !touches_anything_invalid(step)) return true;
    return check_inputs(step);
}

__attribute__((noinline)) static void update_outputs(weir__step *step) {
    if (step->skipped && weir__root_of(step)->refused) return; /* a refusal changes nothing */
    if (!step->skipped && step->kind->runs_children) return;
    for (uint32_t i = 0; i < step->access_count; i++) {
        const weir__access *access = &step->accesses[i];
        if (!(access->mode & WEIR__WRITE) || !is_tracked(access)) continue;
        weir_buffer *root = access->resource->buffer;
        if (step->skipped || weir__any_invalid(root))
            weir__set_validity(root, weir__row(access, 0), weir__pitch(access), weir__row_count(access),
                               !step->skipped);
    }
}

void weir__update_validity(weir__step *step) {
    if (step->skipped || touches_anything_invalid(step)) update_outputs(step);
}
