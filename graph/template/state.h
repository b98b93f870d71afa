/* A template: a structure with its largest sizes, and instances that have their own memory. template.c makes
 * one, on any thread. An op through it is checked by match.c, and run by step.c. */
#pragma once

#include "graph/group/lead.h"

#include <weir/template.h>

enum { WEIR__MAX_TEMPLATE_STEPS = 16384 };

/* The most that one launch, copy or fill may have. */
typedef struct {
    uint64_t size; /* a launch's blocks, or else bytes */
    bool uploads, downloads;
} weir__work_limit;

struct weir_template {
    weir__object object;
    weir_context *context; /* a reference */
    uint64_t runtime_id;
    weir__structure *structure; /* it keeps the modules */
    weir__work_limit *limits;   /* by work */
    uint64_t *ancestors;        /* for each node, a set of nodes; see match.h */
    size_t staging_bytes[WEIR__STAGING_WAYS];
    weir__deferred_release release;

    struct weir__template_instance {
        weir__group_instance *instance;
        weir__block *arena;       /* or NULL */
        weir__block *pinned;      /* its flag, and then its staging for each direction */
        uint64_t temp_sizes_hash; /* of its last run, if the context uses guards */
    } *instances;
    size_t instance_count;

    /* Once it is made, these belong to the runtime's thread. */
    weir__link idle;
    size_t in_use;
    weir__step_queue waiters;
    weir__outline outline;

    _Atomic uint64_t counters[WEIR_TEMPLATE_STAGING_BYTES + 1];
};

static inline void weir__template_count(weir_template *counted, weir_template_counter_id counter,
                                        uint64_t more) {
    weir__count_up(&counted->counters[counter], more);
}
