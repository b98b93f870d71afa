/* weir-load: closed-loop HTTP load on 127.0.0.1 that checks every answer. */
#ifndef WEIR_LOAD_H
#define WEIR_LOAD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/uio.h>

enum { HEAD_BYTES = 4096, CAUSE_BYTES = 256, REQUEST_PARTS = 3, EXIT_USAGE = 2 };

enum outcome { RIGHT, WRONG, REFUSED, LOST, DROPPED, OUTCOME_COUNT, INCOMPLETE };

/* One thread's own. */
struct tally {
    size_t counts[OUTCOME_COUNT];
    char first_failure[CAUSE_BYTES];
    char known_json[HEAD_BYTES]; /* the last JSON part that was found right, which need not be parsed again */
    size_t known_json_size;
};

/* The bytes of a request. The parts may point at the tag. */
struct request {
    struct iovec parts[REQUEST_PARTS];
    float tag;
};

struct reply_head {
    int status;
    const char *body;
    size_t body_size; /* SIZE_MAX if it is not stated */
    size_t json_size;
    bool closing;
};

struct load;

/* A kind of pool: what its requests are, and which replies are right. */
struct workload {
    /* It keeps the bytes, and sets the load's `max_answer_size`. */
    void (*open)(struct load *load, char *pool, size_t size);
    void (*make_request)(const struct load *load, size_t number, struct request *request);
    int (*wanted_status)(size_t number);
    /* For a whole reply with the status 200. It counts a failure, but not a success. */
    enum outcome (*judge)(const struct load *load, struct tally *tally, size_t number,
                          const struct reply_head *reply);
};

extern const struct workload tagged_rows, recorded_requests;

struct timing {
    float sent_at;      /* in seconds, from the start */
    float microseconds; /* 0 unless it was answered rightly */
};

/* Shared by all threads. */
struct load {
    const struct workload *workload;
    const char *model;
    size_t port, width, requests, drop_every, max_answer_size;
    double seconds, started_at;
    pthread_barrier_t connected; /* for every thread and the main one, before and after the clock starts */
    struct timing *timings;      /* by request */
    atomic_size_t next_request;
    atomic_bool stopping;
};

/* Counts a failure, keeps its cause if it is the first, and returns `outcome`. */
enum outcome count_failure(struct tally *tally, enum outcome outcome, size_t request, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* The HTTP head of a request with this much JSON and binary data. Returns its length. */
size_t write_head(const struct load *load, char head[HEAD_BYTES], size_t json_size, size_t binary_size);

/* False until the whole head is in this string. */
bool read_head(const char *bytes, struct reply_head *head);

/* Whether the reply's one output is y, in binary, as f32 of this shape. */
bool has_output(const struct reply_head *reply, const uint32_t *shape, size_t rank);

/* The bytes need not be aligned. */
static inline float element(const char *tensor, size_t index) {
    float value;
    memcpy(&value, tensor + index * sizeof value, sizeof value);
    return value;
}

/* Counts the reply unless it is INCOMPLETE. `bytes[size]` must be 0. Sets `closing` if the connection
 * cannot take another request. */
enum outcome judge_reply(const struct load *load, struct tally *tally, size_t request, const char *bytes,
                         size_t size, bool *closing);

/* Keeps one request in flight on each of its connections until the load ends. */
void run_connections(struct load *load, struct tally *tally, size_t count);

double now(void);
_Noreturn void die(const char *what);
_Noreturn void bad_usage(const char *cause);

#endif
