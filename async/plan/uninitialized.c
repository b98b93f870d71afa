#include "async/plan/uninitialized.h"

/* What had been written of a temp before the body that is being lowered. */
typedef struct weir__saved_temp {
    weir__resource *temp;
    size_t saved_at_depth, count;
    struct weir__saved_temp *next;
    weir__range ranges[];
} saved_temp;

/* Saves the temp's state at its first write in each body. */
static bool save_temp(weir__lowering *lowering, weir__resource *temp) {
    weir__lowering_position *at = &lowering->at;
    if (temp->saved_at_depth == at->body_depth) return true;
    size_t bytes = temp->written_ranges.count * sizeof(weir__range);
    saved_temp *saved = weir__lower_alloc(lowering, sizeof *saved + bytes);
    if (!saved) return false;
    *saved = (saved_temp){temp, temp->saved_at_depth, temp->written_ranges.count, at->saved_temps};
    if (bytes) memcpy(saved->ranges, temp->written_ranges.ranges, bytes);
    at->saved_temps = saved;
    temp->saved_at_depth = at->body_depth;
    return true;
}

void weir__forget_body_writes(weir__lowering *lowering) {
    for (const saved_temp *saved = lowering->at.saved_temps; saved; saved = saved->next) {
        weir__resource *temp = saved->temp;
        temp->fully_written = false;
        temp->saved_at_depth = saved->saved_at_depth;
        temp->written_ranges.count = 0;
        for (size_t i = 0; i < saved->count; i++)
            if (!weir__range_set_add(&temp->written_ranges, saved->ranges[i]))
                weir__no_memory(&lowering->error);
    }
}

/* Whether it is a real read, or a real write, of a temp that may still have unwritten bytes. */
static bool is_relevant(const weir__access *access, unsigned mode) {
    if (access->resource->kind != WEIR__TEMP || access->resource->fully_written) return false;
    return access->mode & mode && !(access->mode & (WEIR__SCRATCH | WEIR__IN_BODY));
}

static weir__access counted_part(const weir__step *step, const weir__access *access) {
    return step->kind->counted_part ? step->kind->counted_part(step, access) : *access;
}

static bool is_written(weir__access access) {
    for (size_t row = 0; row < weir__row_count(&access); row++)
        if (!weir__range_set_contains(&access.resource->written_ranges, weir__row(&access, row)))
            return false;
    return true;
}

static weir_status refuse(const weir__step *step, const weir__access *access, weir_error *error) {
    const char *param = weir__step_param(step, access->resource);
    if (!param)
        return WEIR__INVALID(error, "%s: a temp is read before anything writes it", weir__step_name(step));
    return WEIR__INVALID(
        error, "%s: '%s' is a temp that is read before anything writes it%s", weir__step_name(step), param,
        access->mode & WEIR__WRITE ? " (mark the parameter WEIR_OUT if the kernel only writes it)" : "");
}

static bool note_write(weir__lowering *lowering, weir__access written) {
    weir__resource *temp = written.resource;
    if (!save_temp(lowering, temp)) return false;
    temp->fully_written = !written.rows && weir__access_bytes(&written) == temp->bytes;
    return temp->fully_written || weir__add_rows(&temp->written_ranges, &written);
}

weir_status weir__check_temps(weir__lowering *lowering, const weir__step *step) {
    const weir__access *end = step->accesses + step->access_count;
    for (const weir__access *access = step->accesses; access < end; access++)
        if (is_relevant(access, WEIR__READ) && !is_written(counted_part(step, access)))
            return refuse(step, access, &lowering->error);
    for (const weir__access *access = step->accesses; access < end; access++)
        if (is_relevant(access, WEIR__WRITE) && !note_write(lowering, counted_part(step, access)))
            return weir__no_memory(&lowering->error);
    return WEIR_OK;
}

void weir__end_temp_checks(weir__plan *plan) {
    for (weir__resource *resource = plan->resources; resource; resource = resource->next)
        weir__range_set_free(&resource->written_ranges);
}
