/* Steps that wait for something of which there is too little: high priority first, and within a priority in
 * the order of their arrival. weir__step_wait_in() adds one. */
#pragma once

#include "async/plan/step.h"

#include <weir/future.h>

enum { WEIR__PRIORITIES = 2 };

typedef struct {
    weir__link steps[WEIR__PRIORITIES];
} weir__step_queue;

static inline void weir__step_queue_init(weir__step_queue *queue) {
    for (int priority = 0; priority < WEIR__PRIORITIES; priority++) weir__list_init(&queue->steps[priority]);
}

/* NULL if it is empty. */
static inline weir__step *weir__step_queue_first(const weir__step_queue *queue) {
    weir__step *high = WEIR__FIRST(&queue->steps[WEIR_PRIORITY_HIGH], weir__step, link);
    return high ? high : WEIR__FIRST(&queue->steps[WEIR_PRIORITY_NORMAL], weir__step, link);
}
