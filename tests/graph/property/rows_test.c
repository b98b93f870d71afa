/* Random 2D copies of thousands of rows, eager and frozen, against arrays that are copied a byte at a time. A
 * read of a temp is refused, and a read after a cancel fails, exactly where one byte calls for it. */
#include "freezing.h"
#include "random.h"
#include "seeds.h"

#include <inttypes.h>

enum { BYTES = 96 * 1024, MAX_COPIES = 6, ROUNDS = 4 };
enum { SOURCE, IMAGE, HOST, TEMP, PLACES };

typedef struct {
    uint8_t values[PLACES][BYTES];
    bool unusable[PLACES][BYTES]; /* invalid, or in the temp unwritten */
} memory_model;

typedef struct {
    int place;
    size_t first, pitch;
} side;

typedef struct {
    side to, from;
    size_t width, rows;
} copy_2d;

static size_t offset_of(side at, const copy_2d *copy, size_t byte) {
    return at.first + byte / copy->width * at.pitch + byte % copy->width;
}

static side random_side(dice *d, int place, size_t width) {
    static const size_t gaps[] = {0, 1, 1, 2, 3, 5, 28};
    size_t first = chance(d, 70) ? below(d, 4) : below(d, BYTES / 2);
    return (side){place, first, width + gaps[below(d, LENGTH(gaps))]};
}

static copy_2d random_copy(dice *d, int to, int from) {
    copy_2d copy = {.width = chance(d, 70) ? 1 : between(d, 2, 6)};
    copy.to = random_side(d, to, copy.width);
    copy.from = random_side(d, from, copy.width);
    size_t to_rows = (BYTES - copy.to.first) / copy.to.pitch,
           from_rows = (BYTES - copy.from.first) / copy.from.pitch;
    copy.rows = to_rows < from_rows ? to_rows : from_rows;
    if (chance(d, 50)) copy.rows = between(d, 1, (uint32_t)copy.rows);
    return copy;
}

/* Half of the reads take rows that the copy before wrote, since random ones are seldom all written. */
static copy_2d next_copy(dice *d, const copy_2d *previous) {
    int from = chance(d, 60) ? SOURCE : (int)below(d, PLACES), to = IMAGE + (int)below(d, PLACES - IMAGE);
    if (!previous || previous->to.place == to || chance(d, 50))
        return random_copy(d, to, from == to ? SOURCE : from);
    copy_2d copy = *previous;
    copy.from = previous->to;
    copy.to = (side){to, 0, copy.width};
    return copy;
}

static weir_device_op *op_of(const copy_2d *copy, weir_buffer *const *places) {
    WEIR_AUTO weir_buffer *to = view(places[copy->to.place], copy->to.first, BYTES - copy->to.first);
    WEIR_AUTO weir_buffer *from = view(places[copy->from.place], copy->from.first, BYTES - copy->from.first);
    return weir_op_copy_2d(to, copy->to.pitch, from, copy->from.pitch, copy->width, copy->rows);
}

/* Carries the copies out, and returns the status that their run must have. */
static weir_status interpret(memory_model *model, const copy_2d *copies, size_t count) {
    weir_status status = WEIR_OK;
    memset(model->unusable[TEMP], true, BYTES);
    for (const copy_2d *copy = copies; copy < copies + count; copy++) {
        for (size_t byte = 0; byte < copy->width * copy->rows; byte++) {
            size_t to = offset_of(copy->to, copy, byte), from = offset_of(copy->from, copy, byte);
            if (model->unusable[copy->from.place][from]) {
                if (copy->from.place == TEMP) return WEIR_ERR_INVALID;
                status = WEIR_ERR_DEPENDENCY;
            }
            model->values[copy->to.place][to] = model->values[copy->from.place][from];
            model->unusable[copy->to.place][to] = false;
        }
    }
    return status;
}

static void note_cancel(memory_model *model, const copy_2d *copies, size_t count) {
    for (const copy_2d *copy = copies; copy < copies + count; copy++)
        for (size_t byte = 0; copy->to.place == IMAGE && byte < copy->width * copy->rows; byte++)
            model->unusable[IMAGE][offset_of(copy->to, copy, byte)] = true;
}

/* Returns the run's status, or that of its refusal. */
static weir_status run(weir_device_op *op, bool frozen, bool cancels, uint8_t *host) {
    weir_error error = {0};
    WEIR_AUTO weir_buffer *slot = weir_slot("host", WEIR_U8, BYTES), *touch = view(slot, 0, 0);
    WEIR_AUTO weir_buffer *nothing = weir_temp(WEIR_U8, 0);
    op = WEIR_ALL(op, weir_op_copy(nothing, touch)); /* so that there is always a slot to bind */
    if (frozen) {
        WEIR_AUTO weir_graph *graph =
            weir_graph_freeze(rt, op, WEIR_GRAPH_OPTIONS(.max_instances = 1), &error);
        if (!graph) return error.status;
        op = weir_op_replay(graph);
    }
    op = WEIR_BIND(op, weir_bind_host("host", host, BYTES));
    WEIR_AUTO weir_promise *never = weir_promise_new(&err);
    WEIR_AUTO weir_future *future = weir_submit(rt, cancels ? after(never, op) : op, NULL, &error);
    if (!future) return error.status;
    if (cancels) weir_future_cancel(future);
    drain();
    return weir_future_status(future, NULL);
}

/* Returns false after a run that failed half-way, which leaves the model behind. */
static bool play_round(dice *d, memory_model *model, weir_buffer *const *places, uint8_t *host,
                       uint64_t seed) {
    static memory_model trial;
    copy_2d copies[MAX_COPIES];
    weir_device_op *ops[MAX_COPIES];
    size_t count = between(d, 1, MAX_COPIES);
    for (size_t i = 0; i < count; i++) {
        copies[i] = next_copy(d, i ? &copies[i - 1] : NULL);
        ops[i] = op_of(&copies[i], places);
    }
    bool frozen = chance(d, 50), cancels = chance(d, 30);
    trial = *model;
    weir_status expected = interpret(&trial, copies, count);
    if (cancels && expected != WEIR_ERR_INVALID) expected = WEIR_ERR_CANCELLED;
    weir_status found = run(weir_op_all(ops, count), frozen, cancels, host);
    if (found != expected)
        ck_abort_msg("seed %" PRIu64 ": %s, not %s", seed, weir_status_name(found),
                     weir_status_name(expected));
    if (found == WEIR_OK) *model = trial;
    if (found == WEIR_ERR_CANCELLED) note_cancel(model, copies, count);
    return found != WEIR_ERR_DEPENDENCY;
}

static void compare(const memory_model *model, weir_buffer *image, const uint8_t *host, uint64_t seed) {
    static uint8_t values[BYTES];
    bool any_invalid = memchr(model->unusable[IMAGE], true, BYTES) != NULL;
    ck_assert_int_eq(weir_buffer_read(image, values, BYTES, NULL),
                     any_invalid ? WEIR_ERR_DEPENDENCY : WEIR_OK);
    ASSERT_OK(weir_buffer_mark_valid(image, &err));
    ASSERT_OK(weir_buffer_read(image, values, BYTES, &err));
    if (memcmp(values, model->values[IMAGE], BYTES) != 0 || memcmp(host, model->values[HOST], BYTES) != 0)
        ck_abort_msg("seed %" PRIu64 ": the values differ", seed);
}

START_TEST(large_2d_copies_match_the_interpreter) {
    static memory_model model;
    static uint8_t host[BYTES];
    for (seed_range seeds = seeds_for(20); has_seed(&seeds); seeds.current++) {
        dice d = {seeds.current};
        memset(&model, 0, sizeof model);
        for (int place = SOURCE; place <= HOST; place++)
            for (size_t i = 0; i < BYTES; i++) model.values[place][i] = (uint8_t)roll(&d);
        memcpy(host, model.values[HOST], BYTES);
        weir_buffer *places[PLACES] = {weir_buffer_from_host(ctx, WEIR_U8, model.values[SOURCE], BYTES, &err),
                                       weir_buffer_from_host(ctx, WEIR_U8, model.values[IMAGE], BYTES, &err),
                                       weir_slot("host", WEIR_U8, BYTES), weir_temp(WEIR_U8, BYTES)};
        bool in_step = true;
        for (int round = 0; round < ROUNDS && in_step; round++)
            in_step = play_round(&d, &model, places, host, seeds.current);
        if (in_step) compare(&model, places[IMAGE], host, seeds.current);
        for (int place = 0; place < PLACES; place++) weir_unref(places[place]);
    }
}
END_TEST

void add_rows_tests(TCase *tests) {
    tcase_add_test(tests, large_2d_copies_match_the_interpreter);
}
