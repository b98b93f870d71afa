/* A batcher for requests of several shapes. The model is y = 3x + 1, on u32 of the shape [batch, planes,
 * length, 2], or with the length in place of the planes too. */
#pragma once

#include "batching.h"

#include <stdatomic.h>

enum { BATCH, PLANES, TOKENS, DIMENSIONS };
enum { MAX_ROWS = 8, MAX_PLANES = 3, MAX_TOKENS = 100, GOOD_START = 5 };

extern struct shaped_model {
    bool is_square, halves_output;
    bool checks_rows; /* the first element of each must be GOOD_START */
    gate hold;        /* if it is set, each batch waits for it */
    size_t refused_length, slow_length;
    size_t own_elements; /* of a buffer that each shape makes for itself, for each token that it is short */
    atomic_bool is_slow_building, may_finish;
    atomic_size_t builds, builds_on_loop;
    atomic_int destroyed;
    pthread_t loop_thread;
} model;

weir_batch_function_at build_at;

/* They fill in the slots, and by default build_at() and the dimensions. The last sets `batcher`. */
weir_batcher *new_batcher(weir_batcher_options options, weir_error *error);
weir_batcher *try_shapes(weir_batcher_options options);
void open_shapes(weir_batcher_options options);

void reset_model(void);
void close_shapes(void);

/* Its arrays have their exact sizes, and are freed in the callback, so a sanitizer sees any other touch. */
typedef struct {
    outcome seen;
    weir_future *future; /* not a reference; NULL after the callback */
    weir_tensor shape;
    uint32_t *x, *y;
    bool has_no_memory;
} shaped;

weir_output_allocator allocate;

/* A request checks its own answer. */
bool try_at(shaped *asked, size_t rows, size_t planes, size_t tokens);
void ask_at(shaped *asked, size_t rows, size_t planes, size_t tokens);

/* It also waits for what the batcher has begun to build. */
void run_one(size_t rows, size_t planes, size_t tokens);
