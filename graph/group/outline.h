/* An outline is the structure of some steps as a list of words: their kinds, kernels and edges, and which
 * temp each access has. Addresses, scalars, grids, blocks and sizes are values, and are not in it. Steps with
 * equal outlines can run on the same graph. */
#pragma once

#include "async/runtime/extension.h"

/* Each step has one word of the first three, and then any of the others. */
typedef enum {
    WEIR__WORD_LAUNCH,       /* the kernel's serial */
    WEIR__WORD_COPY_OR_FILL, /* the weir__work; a check is a copy here */
    WEIR__WORD_NO_WORK,
    WEIR__WORD_ATTRIBUTES, /* of a launch that has a cluster or flags */
    WEIR__WORD_EDGE,       /* the position of a predecessor */
    WEIR__WORD_TEMP        /* the index of an access, and above it the number of its temp */
} weir__word_type;

enum { WEIR__WORD_TYPE_BITS = 3, WEIR__ACCESS_BITS = 28 };

static inline weir__word_type weir__type_of_word(uint64_t word) {
    return (weir__word_type)(word & ((1U << WEIR__WORD_TYPE_BITS) - 1));
}

static inline uint64_t weir__value_of_word(uint64_t word) {
    return word >> WEIR__WORD_TYPE_BITS;
}

static inline bool weir__begins_step(uint64_t word) {
    return weir__type_of_word(word) <= WEIR__WORD_NO_WORK;
}

static inline uint32_t weir__access_of_word(uint64_t word) {
    return weir__value_of_word(word) & ((1U << WEIR__ACCESS_BITS) - 1);
}

static inline uint32_t weir__temp_of_word(uint64_t word) {
    return (uint32_t)(weir__value_of_word(word) >> WEIR__ACCESS_BITS);
}

/* The codes of checks have staging of their own, so that they take no room from the largest downloads. */
enum { WEIR__UPLOADS, WEIR__DOWNLOADS, WEIR__CODES, WEIR__STAGING_WAYS };

/* What the copies that go one of those ways need. */
typedef struct {
    uint32_t count;
    size_t bytes; /* of staging */
    size_t cost;  /* see weir__copy_cost() */
} weir__staging_need;

/* Starts as {0}, and can be filled again and again. What is in the plan's arena lasts as long as the plan. */
typedef struct {
    uint64_t *words;
    size_t word_count, word_capacity;
    uint64_t hash;

    /* The rest is about these steps alone. */
    uint32_t base; /* the steps are numbered from this plus one; see async/sched/group.h */
    uint32_t step_count, work_count, launch_count;
    uint64_t shape_hash; /* of the launches' grids, blocks and shared memory */
    uint8_t context_index;
    weir__resource **temps; /* that no other step uses, by number; in the plan's arena */
    uint32_t temp_count;
    uint32_t *temp_numbers; /* by resource: such a temp's number plus one, or 0; in the plan's arena */
    weir__staging_need staging[WEIR__STAGING_WAYS];
    bool has_slow_copy; /* the copy engine would do it better than a kernel */
    bool waits_on_host; /* some step cannot be issued until the host has done something for an earlier one */
    bool overlaps_earlier;  /* a step other than the first follows pending work */
    bool joins_host_writes; /* a step follows a join of such writes, which may be theirs or earlier ones */

    /* If no graph can run them: the first step that prevents it, and what it does. */
    const weir__step *obstacle;
    const char *reason;
} weir__outline;

/* Whether the step has a node of its own. The first chunk of a copy stands for the others. */
static inline bool weir__is_work(const weir__step *step) {
    if (step->kind->host_rows) return step->kind->host_rows(step).rows != 0;
    return step->kind->work > WEIR__NO_WORK;
}

/* A launch's cluster and flags as one number, which is 0 if it has neither. */
static inline uint64_t weir__attributes_of(const weir_launch *shape) {
    enum { BITS = 16 };
    return shape->cluster[0] | (uint64_t)shape->cluster[1] << BITS | (uint64_t)shape->cluster[2] << 2 * BITS |
           shape->flags << 3 * BITS;
}

/* Outlines and numbers the steps from `first` up to `end`, of a plan that has its edges but has not begun.
 * Returns false if there is an obstacle; or, with no obstacle, if host memory has run out. */
bool weir__outline_steps(weir__outline *outline, weir__step *first, const weir__step *end);

void weir__outline_free(weir__outline *outline);
