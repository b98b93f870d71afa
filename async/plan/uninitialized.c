/* A temp starts with whatever another run left in the pool, so no step may read a byte of it before one has
 * written it. */
#include "async/plan/lower.h"

#include <string.h>

/* How much of a temp was written before the body that is being lowered. */
typedef struct weir__before_body {
    weir__resource *temp;
    size_t noted_at_depth, count;
    struct weir__before_body *next;
    weir__range filled[];
} before_body;

static bool note_before_body(weir__lowering *lowering, weir__resource *temp) {
    if (temp->noted_at_depth == lowering->body_depth) return true;
    size_t bytes = temp->filled.count * sizeof(weir__range);
    before_body *before = weir__lower_take(lowering, sizeof *before + bytes);
    if (!before) return false;
    *before = (before_body){temp, temp->noted_at_depth, temp->filled.count, lowering->before_body};
    if (bytes) memcpy(before->filled, temp->filled.ranges, bytes);
    lowering->before_body = before;
    temp->noted_at_depth = lowering->body_depth;
    return true;
}

void weir__forget_body_writes(weir__lowering *lowering) {
    for (const before_body *before = lowering->before_body; before; before = before->next) {
        weir__resource *temp = before->temp;
        temp->whole = false;
        temp->noted_at_depth = before->noted_at_depth;
        temp->filled.count = 0;
        for (size_t i = 0; i < before->count; i++)
            if (!weir__range_set_add(&temp->filled, before->filled[i])) weir__no_memory(&lowering->error);
    }
}

static bool matters(const weir__access *access, unsigned mode) {
    return access->resource->kind == WEIR__TEMP && !access->resource->whole &&
           (access->mode & (mode | WEIR__SCRATCH | WEIR__PERHAPS)) == mode;
}

static bool is_filled(weir__access access) {
    for (size_t row = 0; row < weir__row_count(&access); row++)
        if (!weir__range_set_contains(&access.resource->filled, weir__row(&access, row))) return false;
    return true;
}

weir_status weir__check_temps(weir__lowering *lowering, const weir__step *step) {
    const weir__access *end = step->accesses + step->access_count;
    for (const weir__access *access = step->accesses; access < end; access++)
        if (matters(access, WEIR__READ) && !is_filled(weir__counted_part(step, access)))
            return weir__refuse_unwritten(step, access, &lowering->error);
    for (const weir__access *access = step->accesses; access < end; access++) {
        weir__resource *temp = access->resource;
        if (!matters(access, WEIR__WRITE)) continue;
        weir__access written = weir__counted_part(step, access);
        temp->whole = !written.rows && weir__access_bytes(&written) == temp->bytes;
        if (!note_before_body(lowering, temp) || (!temp->whole && !weir__add_rows(&temp->filled, &written)))
            return weir__no_memory(&lowering->error);
    }
    return WEIR_OK;
}
