/* What a failed or cancelled run did not get to write is invalid. Steps that touch the same bytes are issued
 * in program order, so that is when they check and update it. */
#pragma once

#include "async/plan/step.h"
#include "core/memory/validity.h"

/* The slow paths of the functions below. */
bool weir__check_each_input(weir__step *step);
void weir__update_each_output(weir__step *step);

/* Nearly always there is nothing, and this is all that a step pays for. */
static inline bool weir__touches_anything_invalid(const weir__step *step) {
    for (const weir__access *access = step->accesses, *end = access + step->access_count; access < end;
         access++)
        if (weir__has_memory(access->resource->kind) && weir__any_invalid(access->resource->buffer))
            return true;
    return false;
}

/* If the step would read invalid bytes, this fails its run and returns false. */
static inline bool weir__check_inputs_are_valid(weir__step *step) {
    if (!step->host_input_missing && !weir__touches_anything_invalid(step)) return true;
    return weir__check_each_input(step);
}

/* Makes what the step writes valid; or invalid, if the step is skipped. */
static inline void weir__update_validity(weir__step *step) {
    if (step->skipped || weir__touches_anything_invalid(step)) weir__update_each_output(step);
}
