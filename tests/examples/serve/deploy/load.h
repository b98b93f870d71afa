/* weir-load: closed-loop HTTP load on 127.0.0.1 that checks every answer.
 *
 * Request n carries row n of a pool, cyclically, with its first element replaced by n. The model must pass
 * that element through and let it affect no other. So no two requests have the same input or answer, and
 * checking one costs a comparison. */
#ifndef WEIR_LOAD_H
#define WEIR_LOAD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

enum { HEAD_BYTES = 4096, CAUSE_BYTES = 256, REQUEST_PARTS = 3 };

enum outcome { RIGHT, WRONG, REFUSED, LOST, OUTCOME_COUNT, INCOMPLETE };

/* Shared by all threads. */
struct load {
    const char *model;
    size_t port, width, requests;
    double seconds;
    pthread_barrier_t connected; /* for every thread and the main one; the clock starts here */
    float *pool;                 /* each row is `width` inputs, then `width` outputs */
    size_t pool_rows;
    char head[HEAD_BYTES]; /* what every request has before its tensor */
    size_t head_size;
    float *microseconds; /* by request; 0 unless it was answered rightly */
    atomic_size_t next_request;
    atomic_bool stopping;
};

/* One thread's own. */
struct tally {
    size_t counts[OUTCOME_COUNT];
    char first_failure[CAUSE_BYTES];
    char known_json[HEAD_BYTES]; /* the last JSON part that was found right, which need not be parsed again */
    size_t known_json_size;
};

/* Counts a failure, keeps its cause if it is the first, and returns `outcome`. */
enum outcome count_failure(struct tally *tally, enum outcome outcome, size_t request, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

void write_head(struct load *load);

/* The parts point into `load` and at `tag`. Returns their total size. */
size_t make_request(struct load *load, size_t request, float *tag, struct iovec parts[REQUEST_PARTS]);

struct reply_head {
    const char *body;
    size_t body_size; /* SIZE_MAX if it is not stated */
    size_t json_size;
    bool closing;
};

/* False until the whole head is in this string. */
bool read_head(const char *bytes, struct reply_head *head);

/* Counts the reply unless it is INCOMPLETE. `bytes[size]` must be 0. Sets `closing` if the connection
 * cannot take another request. */
enum outcome judge_reply(const struct load *load, struct tally *tally, size_t request, const char *bytes,
                         size_t size, bool *closing);

/* Keeps one request in flight on each of its connections until the load ends. */
void run_connections(struct load *load, struct tally *tally, size_t count);

double now(void);
_Noreturn void die(const char *what);

#endif
