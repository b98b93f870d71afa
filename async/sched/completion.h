/* The completion queue is the scheduler's output: the callbacks and host functions that are due. The
 * scheduler never calls those itself, since they would find the scheduler in the middle of a change. The
 * runtime empties the queue, in the order of these fields, except that futures and calls take turns. */
#pragma once

#include "async/sched/step_queue.h"

typedef struct {
    bool fault;             /* the first device fault has yet to be reported */
    weir__link runs;        /* that may have completed or retired */
    weir__link futures;     /* that have an outcome; the runtime adds these itself */
    weir__step_queue calls; /* that call a function of the program's */
    bool call_is_next;
} weir__completion_queue;

static inline void weir__completions_init(weir__completion_queue *queue) {
    weir__list_init(&queue->runs);
    weir__list_init(&queue->futures);
    weir__step_queue_init(&queue->calls);
}

static inline bool weir__has_completions(const weir__completion_queue *queue) {
    return !weir__list_empty(&queue->runs) || !weir__list_empty(&queue->futures) ||
           weir__step_queue_first(&queue->calls) || queue->fault;
}
