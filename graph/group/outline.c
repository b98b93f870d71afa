#include "graph/group/outline.h"

#include <string.h>

enum { VECTOR_BYTES = 16 };

/* The caller has made room. */
static void add_word(weir__outline *outline, weir__word_type type, uint64_t value) {
    outline->words[outline->word_count++] = value << WEIR__WORD_TYPE_BITS | type;
}

static bool make_room(weir__outline *outline, size_t more) {
    return WEIR__RESERVE(outline->words, outline->word_capacity, outline->word_count + more);
}

static bool refuse(weir__outline *outline, const weir__step *step, const char *reason) {
    outline->obstacle = step;
    outline->reason = reason;
    return false;
}

/* Numbers, in the order of their first use, the temps that only these steps use. */
static bool number_temps(weir__outline *outline, const weir__step *first, const weir__step *end) {
    weir__plan *plan = first->plan;
    uint32_t *numbers = WEIR__TAKE(&plan->arena, uint32_t, plan->resource_count);
    outline->temps = WEIR__TAKE(&plan->arena, weir__resource *, plan->resource_count);
    if (!numbers || !outline->temps) return false;
    memset(numbers, 0, plan->resource_count * sizeof *numbers);
    uint32_t count = 0;
    for (const weir__step *step = first; step != end; step = step->next) {
        for (uint32_t i = 0; i < step->access_count; i++) {
            weir__resource *resource = step->accesses[i].resource;
            if (resource->kind != WEIR__TEMP || resource->inherited) continue;
            if (!numbers[resource->index]) outline->temps[count++] = resource;
            numbers[resource->index]++; /* until the next loop, its accesses */
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        weir__resource *temp = outline->temps[i];
        bool is_own = numbers[temp->index] == temp->pending_accesses;
        if (is_own) outline->temps[outline->temp_count++] = temp;
        numbers[temp->index] = is_own ? outline->temp_count : 0;
    }
    outline->temp_numbers = numbers;
    return true;
}

static void add_temps(weir__outline *outline, const weir__step *step) {
    for (uint32_t i = 0; i < step->access_count; i++) {
        uint64_t number = outline->temp_numbers[step->accesses[i].resource->index];
        if (number) add_word(outline, WEIR__WORD_TEMP, (number - 1) << WEIR__ACCESS_BITS | i);
    }
}

/* A kernel is as quick as the copy engine at any size, if it stays in device memory and can move vectors. */
static bool is_slow_as_a_kernel(const weir__step *step) {
    uint32_t sides = step->kind->work == WEIR__COPIES ? 2 : 1;
    for (const weir__access *access = step->accesses; access < step->accesses + sides; access++) {
        if (weir__access_bytes(access) <= WEIR__STAGING_CHUNK) continue;
        weir__buffer_kind memory = access->resource->kind;
        if (memory == WEIR__HOST || memory == WEIR__PINNED || access->rows) return true;
        if (sides == 2 && weir__address(access, NULL) % VECTOR_BYTES) return true;
    }
    return false;
}

static void add_staging(weir__outline *outline, const weir__step *step) {
    weir__region rows = step->kind->host_rows(step);
    weir__staging_need *need = &outline->staging[step->writes_host_late ? WEIR__DOWNLOADS : WEIR__UPLOADS];
    need->count++;
    need->bytes += weir__round_up(rows.width * rows.rows, WEIR__POOL_ALIGNMENT);
    need->cost += weir__copy_cost(rows.width, rows.rows);
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    return ((hash << 5 | hash >> 59) ^ word) * 0x9e3779b97f4a7c15;
}

/* Two shapes that come to the same number only cost a slower patch. */
static uint64_t shape_number(const weir_launch *shape) {
    uint64_t grid = shape->grid[0] ^ (uint64_t)shape->grid[1] << 20 ^ (uint64_t)shape->grid[2] << 32;
    return grid ^ (uint64_t)(shape->block[0] + shape->block[1] + shape->shared_bytes) << 44;
}

static void add_work(weir__outline *outline, const weir__step *step) {
    outline->work_count++;
    if (step->kind->work == WEIR__LAUNCHES) {
        const weir__launch *launch = step->kind->launch(step);
        uint64_t attributes = weir__attributes_of(&launch->shape);
        outline->launch_count++;
        outline->shape_hash = mix(outline->shape_hash, shape_number(&launch->shape));
        add_word(outline, WEIR__WORD_LAUNCH, launch->function->serial);
        if (attributes) add_word(outline, WEIR__WORD_ATTRIBUTES, attributes);
        return;
    }
    add_word(outline, WEIR__WORD_COPY_OR_FILL, step->kind->work);
    if (step->kind->host_rows) add_staging(outline, step);
    if (step->kind->work == WEIR__CHECKS) {
        outline->staging[WEIR__CODES].count++;
        outline->staging[WEIR__CODES].bytes += WEIR__CODE_BYTES;
    }
    if (is_slow_as_a_kernel(step)) outline->has_slow_copy = true;
}

static bool touches_pinned_memory(const weir__step *step) {
    for (uint32_t i = 0; i < step->access_count; i++)
        if (step->accesses[i].resource->kind == WEIR__PINNED) return true;
    return false;
}

/* The lead reads host memory before all the device's work, and writes it after. That keeps the order of a
 * write after a read, and of nothing else that the host does. */
static bool orders_the_host(const weir__edge *edge) {
    if (edge->flags & WEIR__EDGE_HOST_DATA) return true;
    if (!edge->from->writes_host_late || !edge->to->after_retirement) return false;
    return edge->flags & WEIR__EDGE_HOST || touches_pinned_memory(edge->to);
}

static bool add_edges(weir__outline *outline, const weir__step *step) {
    bool follows_earlier = false;
    for (const weir__edge *edge = step->in; edge; edge = edge->next_in) {
        const weir__step *from = edge->from;
        if (!weir__is_within_group(edge, outline->base)) {
            follows_earlier = true;
            if (weir__awaits_retirement(edge) || (!from->issued && !from->plan->needs_no_host))
                outline->waits_on_host = true;
            continue;
        }
        if ((edge->flags || step->after_retirement) && orders_the_host(edge)) {
            if (from->kind != &weir__join_step)
                return refuse(outline, step, "uses host memory that an earlier step of the op writes");
            outline->joins_host_writes = true;
        }
        if (!make_room(outline, 1)) return false;
        add_word(outline, WEIR__WORD_EDGE, from->node - outline->base - 1);
    }
    if (follows_earlier && outline->step_count > 1) outline->overlaps_earlier = true;
    return true;
}

static bool keeps_to_one_context(weir__outline *outline, const weir__step *step, bool *has_context) {
    if (step->has_context && !*has_context) outline->context_index = step->context_index;
    *has_context |= step->has_context;
    if (!step->has_context) return true;
    for (uint32_t i = 0; i < step->access_count; i++) {
        const weir__resource *resource = step->accesses[i].resource;
        bool has_one = resource->has_context || resource->kind == WEIR__PINNED;
        if (has_one && resource->context_index != outline->context_index) return false;
    }
    return step->context_index == outline->context_index;
}

static bool add_step(weir__outline *outline, weir__step *step) {
    enum { MAX_WORDS_OF_WORK = 2 };
    if (step->kind->work == WEIR__OTHER_WORK)
        return refuse(outline, step, "is not a launch, a copy or a fill");
    if (!make_room(outline, MAX_WORDS_OF_WORK + (size_t)step->access_count)) return false;
    outline->step_count++;
    step->node = outline->base + outline->step_count;
    if (weir__is_work(step))
        add_work(outline, step);
    else
        add_word(outline, WEIR__WORD_NO_WORK, 0);
    if (outline->temp_count) add_temps(outline, step);
    return add_edges(outline, step);
}

static uint64_t hash_words(const uint64_t *words, size_t count) {
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++) hash = mix(hash, words[i]);
    return hash ^ hash >> 32;
}

bool weir__outline_steps(weir__outline *outline, weir__step *first, const weir__step *end) {
    weir__plan *plan = first->plan;
    *outline = (weir__outline){.words = outline->words,
                               .word_capacity = outline->word_capacity,
                               .base = plan->grouped_steps,
                               .context_index = plan->default_context};
    if (plan->has_temps && !number_temps(outline, first, end)) return false;
    bool has_context = false, complete = true;
    for (weir__step *step = first; complete && step != end; step = step->next) {
        complete = add_step(outline, step);
        if (complete && plan->contexts && !keeps_to_one_context(outline, step, &has_context))
            complete = refuse(outline, step, "needs a second context");
    }
    plan->grouped_steps += outline->step_count;
    if (complete) outline->hash = hash_words(outline->words, outline->word_count);
    return complete;
}

void weir__outline_free(weir__outline *outline) {
    free(outline->words);
}
