/* Batches that are large enough for the copy threads to help. */
#include "async/runtime/extension.h"
#include "batching.h"

/* No row is a whole number of pieces, and the second slot is far smaller than one. */
enum { WIDE = 1100003, NARROW = 5, MAX_ROWS = 12, SLOTS = 2 };
static const size_t row_bytes[SLOTS] = {WIDE, NARROW};

static weir_buffer *last_input; /* the wide slot of the last batch, with its padding */

static weir_device_op *build_echo(void *data, size_t rows) {
    const size_t *bytes = data;
    WEIR_AUTO weir_buffer *a = weir_slot("a", WEIR_U8, rows * bytes[0]),
                          *b = weir_slot("b", WEIR_U8, rows * bytes[1]);
    WEIR_AUTO weir_buffer *c = weir_slot("c", WEIR_U8, rows * bytes[0]),
                          *d = weir_slot("d", WEIR_U8, rows * bytes[1]);
    if (!a || !b || !c || !d)
        return weir_op_error(&(weir_error){WEIR_ERR_NO_MEMORY, 0, "out of host memory"});
    return WEIR_ALL(weir_op_copy(c, a), weir_op_copy(d, b),
                    last_input ? weir_op_copy(last_input, a) : weir_op_empty());
}

static weir_batcher *try_echo(const size_t bytes[SLOTS], size_t rows) {
    const weir_batch_slot inputs[] = {{"a", bytes[0]}, {"b", bytes[1]}};
    const weir_batch_slot outputs[] = {{"c", bytes[0]}, {"d", bytes[1]}};
    return weir_batcher_new(rt,
                            WEIR_BATCHER_OPTIONS(.build = build_echo, .data = (void *)bytes, .inputs = inputs,
                                                 .input_count = SLOTS, .outputs = outputs,
                                                 .output_count = SLOTS, .buckets = &rows, .bucket_count = 1,
                                                 .max_in_flight = 1),
                            &err);
}

static void open_echo(const size_t bytes[SLOTS], size_t rows) {
    batcher = try_echo(bytes, rows);
    ck_assert_msg(batcher, "%s", err.message);
}

/* Its callback checks the outputs and frees the memory, so a sanitizer sees any later touch. */
typedef struct {
    weir_future *future; /* NULL after the callback */
    weir_status status;
    size_t bytes[SLOTS];
    uint8_t *in[SLOTS], *out[SLOTS];
} echo;

static void free_memory(echo *asked) {
    for (int i = 0; i < SLOTS; i++) {
        free(asked->in[i]);
        free(asked->out[i]);
    }
}

static void on_echo(weir_future *future, const weir_error *error, void *data) {
    echo *asked = data;
    ck_assert_ptr_eq(asked->future, future);
    asked->future = NULL;
    asked->status = error ? error->status : WEIR_OK;
    for (int i = 0; !error && i < SLOTS; i++)
        ck_assert(memcmp(asked->in[i], asked->out[i], asked->bytes[i]) == 0);
    free_memory(asked);
}

/* No byte is 0. It doubles what it has, since a loop over megabytes is slow under a sanitizer. */
static void fill_pattern(uint8_t *bytes, size_t count, size_t first) {
    enum { PERIOD = 251 };
    for (size_t at = 0; at < count && at < PERIOD; at++) bytes[at] = (uint8_t)(1 + (first + at) % PERIOD);
    for (size_t done = PERIOD; done < count; done *= 2)
        memcpy(bytes + done, bytes, WEIR__MIN(done, count - done));
}

/* Each request has other bytes than the last. */
static bool try_echo_request(echo *asked, const size_t bytes[SLOTS], size_t rows) {
    static size_t serial;
    *asked = (echo){.status = WEIR_PENDING};
    for (int i = 0; i < SLOTS; i++) {
        size_t count = rows * bytes[i], first = serial++;
        uint8_t *input = malloc(count);
        fill_pattern(input, count, first);
        asked->bytes[i] = count;
        asked->in[i] = input;
        asked->out[i] = calloc(count, 1);
    }
    asked->future = weir_batcher_submit(batcher, rows, (const void *[]){asked->in[0], asked->in[1]},
                                        (void *[]){asked->out[0], asked->out[1]},
                                        WEIR_SUBMIT_OPTIONS(.on_done = on_echo, .data = asked), &err);
    weir_unref(asked->future);
    if (!asked->future) free_memory(asked);
    return asked->future != NULL;
}

static void run_batch(const size_t bytes[SLOTS], size_t requests, size_t rows_each) {
    echo *asked = calloc(requests, sizeof *asked);
    for (size_t i = 0; i < requests; i++) ck_assert(try_echo_request(&asked[i], bytes, rows_each));
    drain();
    for (size_t i = 0; i < requests; i++) ck_assert_int_eq(asked[i].status, WEIR_OK);
    free(asked);
}

static size_t joins(void) {
    return atomic_load(&weir__runtime_copy_threads(rt)->joins);
}

START_TEST(every_byte_arrives_and_padding_is_zero) {
    const size_t total = (size_t)MAX_ROWS * WIDE, used = 4 * (size_t)WIDE;
    last_input = weir_buffer_new(ctx, WEIR_U8, total, &err);
    open_echo(row_bytes, MAX_ROWS);
    run_batch(row_bytes, 4, 3);
    run_batch(row_bytes, 2, 2);
    ck_assert_uint_eq(batched(WEIR_BATCHER_BATCHES), 2);
    uint8_t *bytes = malloc(total), *zeros = calloc(total, 1);
    ASSERT_OK(weir_buffer_read(last_input, bytes, total, &err));
    ck_assert_ptr_null(memchr(bytes, 0, used));
    ck_assert(memcmp(bytes + used, zeros, total - used) == 0);
    free(bytes);
    free(zeros);
    weir_unref(last_input);
    last_input = NULL;
    close_batcher();
}
END_TEST

START_TEST(a_batch_may_have_more_copies_than_a_list_holds) {
    static const size_t bytes[SLOTS] = {14009, 3};
    enum { REQUESTS = WEIR__MAX_LISTED_COPIES + 101 };
    open_echo(bytes, REQUESTS);
    run_batch(bytes, REQUESTS, 1);
    ck_assert_uint_eq(batched(WEIR_BATCHER_BATCHES), 1);
    close_batcher();
}
END_TEST

/* Whether a worker wakes in time is up to the system, so it may take several batches. */
START_TEST(threads_help_with_a_large_batch) {
    if (!weir__runtime_copy_threads(rt)->max_workers && skip("the process has one core")) return;
    open_echo(row_bytes, MAX_ROWS);
    for (int i = 0; i < 200 && !joins(); i++) run_batch(row_bytes, MAX_ROWS, 1);
    ck_assert_uint_gt(joins(), 0);
    close_batcher();
}
END_TEST

START_TEST(a_small_batch_in_a_large_batcher_stays_on_the_loop) {
    open_batcher(MIB / sizeof(uint32_t),
                 (weir_batcher_options){.buckets = (size_t[]){2, 8}, .bucket_count = 2, .max_in_flight = 1});
    request asked;
    ask(&asked, 2);
    drain();
    ASSERT_ANSWERED(asked, FIRST_WEIGHT);
    ck_assert_uint_eq(joins(), 0);
    close_batcher();
}
END_TEST

START_TEST(a_small_batcher_starts_no_thread) {
    static const size_t bytes[SLOTS] = {4096, 4};
    open_echo(bytes, 64);
    run_batch(bytes, 64, 1);
    ck_assert_uint_eq(weir__runtime_copy_threads(rt)->thread_count, 0);
    close_batcher();
}
END_TEST

/* The cancelled request is the one that is being copied, or one that the threads have yet to reach. */
START_TEST(a_cancel_in_any_turn_leaves_the_others_whole) {
    open_echo(row_bytes, MAX_ROWS);
    bool in_time = true;
    for (size_t turns = 0; in_time; turns += 1 + turns / 2) {
        echo asked[3];
        for (size_t i = 0; i < LENGTH(asked); i++) ck_assert(try_echo_request(&asked[i], row_bytes, 4));
        echo *dropped = &asked[_i];
        for (size_t i = 0; i < turns && dropped->future; i++) uv_run(loop, UV_RUN_ONCE);
        in_time = weir_future_cancel(dropped->future);
        drain();
        for (echo *each = asked; each < asked + LENGTH(asked); each++)
            ck_assert_int_eq(each->status, each == dropped && in_time ? WEIR_ERR_CANCELLED : WEIR_OK);
    }
    close_batcher();
}
END_TEST

/* A new runtime has no threads, so starting them fails too, and the loop then copies alone. */
START_TEST(any_allocation_may_fail) {
    bool done = false;
    for (uint64_t nth = 1; !done; nth++) {
        remake_runtime(WEIR_RUNTIME_OPTIONS(.staging_bytes = 3 * MIB));
        echo asked;
        weir_testing_fail_allocation(nth);
        batcher = try_echo(row_bytes, 8);
        bool accepted = batcher && try_echo_request(&asked, row_bytes, 8);
        uv_run(loop, UV_RUN_DEFAULT);
        done = weir_testing_fail_allocation(0);
        weir_status status = accepted ? asked.status : err.status;
        ck_assert(status == WEIR_ERR_NO_MEMORY || (accepted && status == WEIR_OK));
        err = (weir_error){0};
        if (batcher) run_batch(row_bytes, 1, 8);
        close_batcher();
    }
}
END_TEST

START_TEST(a_list_whose_time_is_up_copies_nothing) {
    weir__thread_pool *threads = weir__runtime_copy_threads(rt);
    weir__thread_pool_start_workers(threads);
    uint8_t *bytes = memset(malloc(2 * MIB), 1, 2 * MIB);
    weir__copy_list list;
    weir__copy_list_clear(&list);
    ck_assert(weir__copy_list_add(&list, bytes, NULL, 2 * MIB));
    ck_assert_uint_eq(weir__copy_list_run(&list, threads, 0), 0);
    ck_assert_ptr_null(memchr(bytes, 0, 2 * MIB));
    ck_assert_uint_eq(weir__copy_list_run(&list, threads, UINT64_MAX), 2 * MIB);
    ck_assert_ptr_null(memchr(bytes, 1, 2 * MIB));
    free(bytes);
}
END_TEST

void add_large_tests(Suite *suite) {
    TCase *tests = add_case(suite, "large batches");
    tcase_add_test(tests, every_byte_arrives_and_padding_is_zero);
    tcase_add_test(tests, a_batch_may_have_more_copies_than_a_list_holds);
    tcase_add_test(tests, threads_help_with_a_large_batch);
    tcase_add_test(tests, a_small_batch_in_a_large_batcher_stays_on_the_loop);
    tcase_add_test(tests, a_small_batcher_starts_no_thread);
    tcase_add_loop_test(tests, a_cancel_in_any_turn_leaves_the_others_whole, 0, 3);
    tcase_add_test(tests, any_allocation_may_fail);
    tcase_add_test(tests, a_list_whose_time_is_up_copies_nothing);
}
