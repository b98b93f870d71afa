/* Request n is record n of a pool, cyclically. Each record has its own shapes, and the reply that it must
 * get. A pool has more records than are ever in flight, and no two answers are alike. */
#include "load.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RANK = 4, MAX_RECORDS = 1 << 16 };

/* Of the norm of the difference, over that of the answer. It allows for 16-bit floats. */
static const float tolerance = 1e-2f;

/* The request's JSON, its binary tensors and the answer's f32 follow it. */
struct header {
    uint32_t json_size, binary_size, status, rank, shape[MAX_RANK];
};

static struct record {
    struct header header;
    struct iovec head, body;
    const char *answer;
    size_t answer_count;
} records[MAX_RECORDS];

static size_t record_count;

static char *take(char **pool, size_t *left, size_t bytes) {
    if (bytes > *left) bad_usage("the pool ends inside a record");
    char *taken = *pool;
    *pool += bytes;
    *left -= bytes;
    return taken;
}

static void open_pool(struct load *load, char *pool, size_t size) {
    do {
        if (record_count == MAX_RECORDS) bad_usage("the pool has more than 65536 records");
        struct record *record = &records[record_count++];
        struct header *header = memcpy(&record->header, take(&pool, &size, sizeof *header), sizeof *header);
        if (header->rank > MAX_RANK) bad_usage("an answer in the pool has more than 4 axes");
        record->answer_count = header->status == 200;
        for (size_t axis = 0; axis < header->rank; axis++) record->answer_count *= header->shape[axis];
        size_t body_size = (size_t)header->json_size + header->binary_size;
        size_t answer_size = record->answer_count * sizeof(float);
        record->body = (struct iovec){take(&pool, &size, body_size), body_size};
        record->answer = take(&pool, &size, answer_size);
        if (answer_size > load->max_answer_size) load->max_answer_size = answer_size;

        char head[HEAD_BYTES];
        record->head.iov_len = write_head(load, head, header->json_size, header->binary_size);
        record->head.iov_base = strdup(head);
        if (!record->head.iov_base) die("cannot keep the pool");
    } while (size);
}

static void make_request(const struct load *load, size_t number, struct request *request) {
    (void)load;
    const struct record *record = &records[number % record_count];
    *request = (struct request){.parts = {record->head, record->body}};
}

static int wanted_status(size_t number) {
    return (int)records[number % record_count].header.status;
}

static enum outcome judge(const struct load *load, struct tally *tally, size_t number,
                          const struct reply_head *reply) {
    (void)load;
    const struct record *record = &records[number % record_count];
    if (!has_output(reply, record->header.shape, record->header.rank))
        return count_failure(tally, WRONG, number, "the body is not y, in its shape: %s", reply->body);
    float differences = 0, squares = 0;
    for (size_t i = 0; i < record->answer_count; i++) {
        float expected = element(record->answer, i);
        float difference = element(reply->body + reply->json_size, i) - expected;
        differences += difference * difference;
        squares += expected * expected;
    }
    if (differences <= tolerance * tolerance * squares) return RIGHT;
    return count_failure(tally, WRONG, number, "the relative error is %g", sqrtf(differences / squares));
}

const struct workload recorded_requests = {open_pool, make_request, wanted_status, judge};
