#include "graph/group/lead.h"

#include "core/context/driver_status.h"
#include "core/memory/guard.h"

#include <string.h>

/* A cell is as large as the largest of its temps in this run. */
static void place_temps(weir__lead *lead) {
    const weir__structure *structure = lead->structure;
    size_t *cells = memset(lead->cell_offsets, 0, structure->cell_count * sizeof *cells);
    for (uint32_t i = 0; i < structure->temp_count; i++)
        if (lead->temps[i])
            cells[structure->cells[i]] = WEIR__MAX(cells[structure->cells[i]], lead->temps[i]->bytes);
    for (uint32_t i = 0; i < structure->cell_count; i++) {
        size_t bytes = weir__round_up(cells[i], WEIR__POOL_ALIGNMENT);
        cells[i] = lead->arena_bytes;
        lead->arena_bytes += bytes;
    }
}

bool weir__lead_init(weir__step *step, const weir__outline *outline, const weir__structure *structure,
                     weir__resource **temps) {
    weir__lead *lead = step->state;
    weir__arena *arena = &step->plan->arena;
    step->has_context = true;
    step->context_index = outline->context_index;
    lead->structure = structure;
    lead->temps = temps;
    lead->shape_hash = outline->shape_hash;
    lead->cell_offsets = WEIR__TAKE(arena, size_t, structure->cell_count);
    lead->values.addresses = WEIR__TAKE(arena, cu_address, step->plan->resource_count);
    if (!lead->cell_offsets || !lead->values.addresses) return false;
    for (int way = 0; way < WEIR__STAGING_WAYS; way++) {
        lead->need[way] = outline->staging[way];
        lead->copies[way] = WEIR__TAKE(arena, weir__staged_copy, lead->need[way].count);
        if (!lead->copies[way]) return false;
    }
    place_temps(lead);
    return true;
}

static uint64_t hash_memory(const weir__step *step) {
    enum { MULTIPLIER = 1000003 };
    const weir__lead *lead = step->state;
    uint64_t hash = lead->arena ? lead->arena->address : 0;
    for (int way = 0; way < WEIR__STAGING_WAYS; way++) hash = hash * MULTIPLIER + lead->staging[way];
    for (const weir__resource *buffer = step->plan->buffers; buffer; buffer = buffer->next_buffer)
        hash = hash * MULTIPLIER + buffer->address;
    return hash;
}

static weir__group_instance *choose_instance(const weir__link *idle, uint64_t shape_hash,
                                             uint64_t memory_hash) {
    weir__group_instance *same_shapes = NULL, *last = NULL;
    WEIR__FOR_EACH(instance, idle, weir__group_instance, link) {
        last = instance;
        if (instance->shape_hash != shape_hash) continue;
        if (instance->memory_hash == memory_hash) return instance;
        if (!same_shapes) same_shapes = instance;
    }
    return same_shapes ? same_shapes : last;
}

bool weir__lead_take_instance(weir__step *step, weir__link *idle) {
    weir__lead *lead = step->state;
    uint64_t memory_hash = hash_memory(step);
    lead->instance = choose_instance(idle, lead->shape_hash, memory_hash);
    if (!lead->instance) return false;
    weir__list_remove(&lead->instance->link);
    lead->instance->memory_hash = memory_hash;
    return true;
}

cu_address weir__lead_temp_address(const weir__lead *lead, uint32_t number) {
    const weir__structure *structure = lead->structure;
    size_t bytes = lead->temps[number]->bytes;
    if (!bytes) return 0;
    weir__pool *pool = &structure->context->pools[WEIR_MEMORY_DEVICE];
    return weir__place(pool, lead->arena, lead->cell_offsets[structure->cells[number]], bytes);
}

static void find_addresses(const weir__plan *plan, cu_address *addresses) {
    for (const weir__resource *resource = plan->resources; resource; resource = resource->next)
        addresses[resource->index] = resource->address;
}

static weir__patch_outcome set_node(weir__group_instance *instance, uint32_t work, const weir__step *member,
                                    const weir__values *values) {
    weir__command command;
    command.kind = WEIR__NOTHING;
    if (member->kind->command) member->kind->command(member, values, &command);
    return weir__group_instance_set(instance, work, &command);
}

typedef struct {
    uint32_t count;
    size_t bytes;
} staging_used;

static void stage(weir__lead *lead, const weir__step *member, staging_used *used) {
    int way = member->writes_host_late ? WEIR__DOWNLOADS : WEIR__UPLOADS;
    weir__staged_copy *copy = &lead->copies[way][used[way].count++];
    *copy = (weir__staged_copy){member->kind->host_rows(member), lead->staging[way] + used[way].bytes};
    used[way].bytes += weir__round_up(copy->rows.width * copy->rows.rows, WEIR__POOL_ALIGNMENT);
    lead->values.addresses[member->plan->host->index] = copy->packed;
}

static void stage_code(weir__lead *lead, const weir__step *check, staging_used *used) {
    weir__stage_code(check, &lead->values, lead->staging[WEIR__CODES] + used[WEIR__CODES].bytes);
    used[WEIR__CODES].bytes += WEIR__CODE_BYTES;
}

bool weir__lead_patch(weir__step *step) {
    weir__lead *lead = step->state;
    const weir__structure *structure = lead->structure;
    find_addresses(step->plan, lead->values.addresses);
    for (uint32_t i = 0; i < structure->temp_count; i++)
        if (lead->temps[i]) lead->values.addresses[lead->temps[i]->index] = weir__lead_temp_address(lead, i);

    staging_used used[WEIR__STAGING_WAYS] = {{0}};
    const weir__step *member = step->next;
    for (uint32_t work = 0; work < structure->work_count; work++, member = member->next) {
        while (!weir__is_work(member)) member = member->next;
        if (member->kind->host_rows) stage(lead, member, used);
        if (member->kind->work == WEIR__CHECKS) stage_code(lead, member, used);
        weir__patch_outcome outcome = set_node(lead->instance, work, member, &lead->values);
        if (outcome == WEIR__PATCH_FAILED) return false;
        if (outcome == WEIR__PATCHED) lead->patches++;
    }
    lead->instance->shape_hash = lead->shape_hash;
    lead->is_patched = true;
    return true;
}

bool weir__set_first_values(weir__group_instance *instance, const weir__step *first) {
    weir__plan *plan = first->plan;
    const weir__values values = {.addresses = WEIR__TAKE(&plan->arena, cu_address, plan->resource_count)};
    if (!values.addresses) return false;
    find_addresses(plan, values.addresses);
    const weir__step *step = first;
    for (uint32_t work = 0; work < instance->structure->work_count; work++, step = step->next) {
        while (!weir__is_work(step)) step = step->next;
        set_node(instance, work, step, &values);
    }
    return true;
}

static void copy_staged(const weir__step *step, int way) {
    const weir__lead *lead = step->state;
    weir__copier copier;
    weir__copier_begin(&copier, weir__step_copy_threads(step, lead->need[way].cost));
    for (uint32_t i = 0; i < lead->need[way].count; i++) {
        weir__region plain = lead->copies[way][i].rows;
        weir__region packed = {lead->copies[way][i].packed, plain.width, plain.width, plain.rows};
        if (way == WEIR__UPLOADS)
            weir__copier_add(&copier, packed, plain);
        else
            weir__copier_add(&copier, plain, packed);
    }
    weir__copier_flush(&copier);
}

static void copy_uploads(weir__step *step) {
    copy_staged(step, WEIR__UPLOADS);
}

static void copy_downloads(weir__step *step) {
    copy_staged(step, WEIR__DOWNLOADS);
}

static bool copy_once(weir__step *step, int way, void (*run)(weir__step *step)) {
    weir__lead *lead = step->state;
    if (!lead->need[way].count || lead->has_copied[way]) return true;
    lead->has_copied[way] = true; /* the step is not resumed until that is so */
    return weir__step_copy(step, run, lead->need[way].cost);
}

bool weir__lead_copy_in(weir__step *step) {
    return copy_once(step, WEIR__UPLOADS, copy_uploads);
}

weir_status weir__lead_launch(weir__step *step, const weir__values *values, cu_stream stream,
                              weir_error *error) {
    (void)values;
    const weir__lead *lead = step->state;
    weir_context *context = lead->structure->context;
    atomic_store_explicit((atomic_uint *)weir__pointer(lead->instance->flag), 0, memory_order_relaxed);
    return weir__driver_status(context, context->driver->GraphLaunch(lead->instance->exec, stream),
                               "the launch", error);
}

void weir__lead_issued(weir__step *step, weir__timeline *timeline) {
    const weir__lead *lead = step->state;
    weir__timeline_add_mark(timeline, weir__pointer(lead->instance->flag), 1);
    weir__group_cover(step);
}

static void read_codes(const weir__step *step) {
    const weir__lead *lead = step->state;
    uint32_t unread = lead->need[WEIR__CODES].count;
    for (weir__step *member = step->next; unread; member = member->next) {
        if (member->kind->work != WEIR__CHECKS) continue;
        weir__read_code(member, member, &lead->values);
        unread--;
    }
}

bool weir__lead_finish(weir__step *step) {
    if (!copy_once(step, WEIR__DOWNLOADS, copy_downloads)) return false;
    read_codes(step);
    return true;
}
