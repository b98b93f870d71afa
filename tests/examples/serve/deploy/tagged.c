/* Request n carries row n of a pool, cyclically, with its first element replaced by n. The model must pass
 * that element through and let it affect no other. So no two requests have the same input or answer, and
 * checking one costs a comparison. */
#include "load.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const float tolerance = 1e-3f;

static float *rows; /* each is `width` inputs, then `width` outputs */
static size_t row_count;
static char head[2 * HEAD_BYTES]; /* what every request has before its tensor */
static size_t head_size;

static void open_pool(struct load *load, char *pool, size_t size) {
    size_t bytes = load->width * sizeof(float);
    if (size == 0 || size % (2 * bytes)) bad_usage("the pool is not a whole number of rows of this --width");
    rows = (float *)pool;
    row_count = size / (2 * bytes);
    load->max_answer_size = bytes;

    char json[256];
    size_t json_size = snprintf(json, sizeof json,
                                "{\"inputs\":[{\"name\":\"x\",\"shape\":[1,%zu],\"datatype\":\"FP32\","
                                "\"parameters\":{\"binary_data_size\":%zu}}],"
                                "\"outputs\":[{\"name\":\"y\",\"parameters\":{\"binary_data\":true}}]}",
                                load->width, bytes);
    head_size = write_head(load, head, json_size, bytes);
    memcpy(head + head_size, json, json_size);
    head_size += json_size;
}

static float *pool_row(const struct load *load, size_t number) {
    return rows + number % row_count * 2 * load->width;
}

static void make_request(const struct load *load, size_t number, struct request *request) {
    request->tag = (float)number;
    request->parts[0] = (struct iovec){head, head_size};
    request->parts[1] = (struct iovec){&request->tag, sizeof request->tag};
    request->parts[2] = (struct iovec){pool_row(load, number) + 1, (load->width - 1) * sizeof(float)};
}

static int wanted_status(size_t number) {
    (void)number;
    return 200;
}

static bool has_one_row(const struct load *load, struct tally *tally, const struct reply_head *reply) {
    size_t size = reply->json_size;
    if (size == 0 || size > sizeof tally->known_json) return false;
    if (size + load->width * sizeof(float) != reply->body_size) return false;
    if (size == tally->known_json_size && memcmp(reply->body, tally->known_json, size) == 0) return true;
    if (!has_output(reply, (uint32_t[]){1, (uint32_t)load->width}, 2)) return false;
    memcpy(tally->known_json, reply->body, size);
    tally->known_json_size = size;
    return true;
}

static bool is_near(float value, float expected) {
    return fabsf(value - expected) <= tolerance * (1 + fabsf(expected));
}

static enum outcome judge(const struct load *load, struct tally *tally, size_t number,
                          const struct reply_head *reply) {
    if (!has_one_row(load, tally, reply))
        return count_failure(tally, WRONG, number, "the body is not one binary row of y: %s", reply->body);
    const char *tensor = reply->body + reply->json_size;
    if (element(tensor, 0) != (float)number)
        return count_failure(tally, WRONG, number, "the answer is to request %.9g", element(tensor, 0));

    const float *expected = pool_row(load, number) + load->width;
    unsigned misses = 0; /* with no early exit, the loop is vectorised */
    for (size_t i = 1; i < load->width; i++) misses += !is_near(element(tensor, i), expected[i]);
    if (misses == 0) return RIGHT;
    size_t first = 1;
    while (is_near(element(tensor, first), expected[first])) first++;
    return count_failure(tally, WRONG, number, "y[%zu] is %g, not %g; %u wrong in all", first,
                         element(tensor, first), expected[first], misses);
}

const struct workload tagged_rows = {open_pool, make_request, wanted_status, judge};
