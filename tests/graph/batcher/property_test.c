/* Random requests, cancels, timeouts and swaps of weights, from the test and from callbacks. */
#include "batching.h"

enum { REQUESTS = 300, MAX_ROWS = 6, SEEDS = 6 };

static struct {
    request asked;
    bool cancelled, timed;
    uint32_t oldest_weight;
} all[REQUESTS];
static size_t accepted, elements;
static uint32_t weight;
static uint64_t state;

static uint32_t below(size_t limit) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((state >> 33) % limit);
}

static void act(request *from);

static void ask_another(void) {
    weir_submit_options options = {.timeout_ms = below(4) ? 0 : 1 + below(2)};
    options.priority = below(5) ? WEIR_PRIORITY_NORMAL : WEIR_PRIORITY_HIGH;
    if (!try_ask(&all[accepted].asked, 1 + below(below(3) ? 2 : MAX_ROWS), options)) {
        ASSERT_ERROR(err, WEIR_ERR_LIMIT, "queue");
        return;
    }
    all[accepted].asked.then = act;
    all[accepted].cancelled = false;
    all[accepted].timed = options.timeout_ms;
    all[accepted++].oldest_weight = weight;
}

static void act(request *from) {
    uint32_t choice = below(40);
    if (choice < 28 && accepted < REQUESTS) {
        ask_another();
    } else if (choice < 39 && accepted) {
        size_t victim = accepted - 1 - below(accepted < 12 ? accepted : 12);
        all[victim].cancelled |= weir_future_cancel(all[victim].asked.future);
    } else if (!from) {
        WEIR_AUTO weir_buffer *fresh = new_u32(elements, ++weight);
        ASSERT_OK(weir_batcher_bind(batcher, (weir_binding[]){weir_bind_buffer("w", fresh)}, 1, &err));
    }
}

START_TEST(each_request_gets_its_own_answer_or_its_own_failure) {
    state = (uint64_t)_i;
    weir_testing_seed(state);
    size_t width = _i < SEEDS ? 1 + below(9) : 3000; /* the larger is copied in several pieces */
    open_batcher(width, (weir_batcher_options){.max_rows = MAX_ROWS,
                                               .max_queued = 16,
                                               .max_delay_us = 1 + below(400),
                                               .max_in_flight = 1 + _i % 4});
    elements = width * MAX_ROWS;
    accepted = 0;
    weight = FIRST_WEIGHT;
    while (accepted < REQUESTS) {
        for (uint32_t i = below(6); i; i--) act(NULL);
        uint64_t batches = batched(WEIR_BATCHER_BATCHES);
        if (!below(3)) RUN_UNTIL(batched(WEIR_BATCHER_BATCHES) > batches || !batched(WEIR_BATCHER_QUEUED));
    }
    drain();
    size_t answered = 0;
    for (size_t i = 0; i < REQUESTS; i++) {
        const request *asked = &all[i].asked;
        bool late = all[i].timed && asked->seen.error.status == WEIR_ERR_TIMEOUT;
        ASSERT_ENDED(asked->seen,
                     all[i].cancelled ? WEIR_ERR_CANCELLED
                     : late           ? WEIR_ERR_TIMEOUT
                                      : WEIR_OK,
                     "");
        if (asked->seen.error.status) continue;
        ck_assert_uint_ge(asked->weight, all[i].oldest_weight);
        ck_assert_uint_le(asked->weight, weight);
        answered++;
    }
    ck_assert_uint_gt(answered, REQUESTS / 4);
    ck_assert_uint_eq(batched(WEIR_BATCHER_QUEUED), 0);
    close_batcher();
}

void add_property_tests(Suite *suite) {
    tcase_add_loop_test(add_case(suite, "properties"), each_request_gets_its_own_answer_or_its_own_failure, 1,
                        SEEDS + 1);
}
