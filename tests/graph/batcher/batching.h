/* The model that the batcher's tests serve: y = 3x + w, on rows of u32. */
#pragma once

#include "expect.h"

enum { FIRST_WEIGHT = 7 };
#define UNTOUCHED 0xDEADBEEFU
#define AN_HOUR_US ((size_t)3600 * 1000 * 1000)

/* Made by open_batcher(), and released by close_batcher(). */
extern weir_batcher *batcher;
extern weir_buffer *weights; /* the default of "w", unsealed */
extern weir_buffer *seen;    /* if a test sets it, each batch copies its input there */

/* These fill in the builder and the slots. try_batcher() leaves a failure in `err`. */
void open_batcher(size_t width, weir_batcher_options options);
void make_weights(size_t width, size_t rows);
weir_batcher *try_batcher(weir_batcher_options options);
void close_batcher(void);

uint64_t batched(weir_batcher_counter_id which);

/* Batches wait until the promise is given to let_batches_go(). */
weir_promise *hold_batches(void);
void let_batches_go(weir_promise *hold);

/* Its callback checks the output and frees both arrays, so a sanitizer sees any later touch. */
typedef struct request {
    outcome seen;
    weir_future *future; /* not a reference; NULL after the callback */
    uint32_t *x, *y, first;
    size_t count;
    uint32_t weight; /* that its answer was made with */
    void (*then)(struct request *request);
} request;

/* Whether it was accepted. A refusal is left in `err`. */
bool try_ask(request *asked, size_t rows, weir_submit_options options);
void ask(request *asked, size_t rows);

#define ASSERT_ANSWERED(asked, with)             \
    do {                                         \
        ASSERT_SUCCEEDED((asked).seen);          \
        ck_assert_uint_eq((asked).weight, with); \
    } while (0)

void add_set_up_tests(Suite *suite);
void add_shape_tests(Suite *suite);
void add_warm_up_tests(Suite *suite);
void add_fail_if_tests(Suite *suite);
void add_large_tests(Suite *suite);
void add_property_tests(Suite *suite);
