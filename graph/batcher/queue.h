/* A batcher's queues, one for each set of sizes that requests are padded to. */
#pragma once

#include "graph/batcher/state.h"

enum { WEIR__MIN_PADDED_LENGTH = 16 };

/* The queue for a request of these sizes, which may be new; or NULL if host memory has run out. */
weir__batch_queue *weir__queue_for(weir_batcher *batcher, const size_t *sizes);

/* The same for the requests of a queue that have this many rows and must run alone. */
weir__batch_queue *weir__queue_for_alone(weir_batcher *batcher, const weir__batch_queue *shared, size_t rows);

/* Frees it, unless it has requests or shapes. */
void weir__queue_free_if_unused(weir__batch_queue *queue);

/* These use the request's `queue`. The second puts it ahead of the others of its priority. */
void weir__queue_append(weir__batch_request *request);
void weir__queue_prepend(weir__batch_request *request);
void weir__queue_remove(weir__batch_request *request);

/* The request that is to be taken next, or NULL. */
weir__batch_request *weir__queue_first(const weir__batch_queue *queue);

/* When its oldest request was submitted. It has one. */
uint64_t weir__queue_oldest(const weir__batch_queue *queue);

static inline weir_priority weir__priority_of(const weir__batch_request *request) {
    return weir__request_options(request->future)->priority;
}

/* Rounds up to 16, 32, 48, 64, 96, 128, 192 and so on: past 32, less than a third of a row is padding. */
size_t weir__pad_length(size_t length, size_t max);
