/* How other threads reach the loop: messages, and threads that do jobs for it. */
#pragma once

#include "core/base/heap.h"
#include "core/base/list.h"

#include <pthread.h>
#include <stdatomic.h>
#include <uv.h>

typedef struct weir__message {
    void (*receive)(struct weir__message *message); /* on the loop's thread */
    weir__link link;
} weir__message;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t arrived;
    weir__link messages;
    atomic_bool has_messages;
    uv_async_t *wake; /* set whenever a message can be on its way */
    bool closed;      /* to senders */
} weir__inbox;

void weir__inbox_init(weir__inbox *inbox);
void weir__inbox_destroy(weir__inbox *inbox);

/* Any thread. The poster must not touch the message, or the runtime, afterwards. */
void weir__inbox_post(weir__inbox *inbox, weir__message *message);

/* The same, unless the inbox is closed. */
bool weir__inbox_offer(weir__inbox *inbox, weir__message *message);

void weir__inbox_close(weir__inbox *inbox);

/* Receives messages until there are none or uv_hrtime() passes `deadline`. Returns whether there were any. */
bool weir__inbox_drain(weir__inbox *inbox, uint64_t deadline);

/* Blocks until there is a message, or for this long. */
void weir__inbox_wait(weir__inbox *inbox, uint64_t nanoseconds);

static inline bool weir__inbox_has_messages(weir__inbox *inbox) {
    return atomic_load_explicit(&inbox->has_messages, memory_order_acquire);
}

typedef struct weir__job {
    void (*work)(struct weir__job *job); /* on another thread */
    void (*done)(struct weir__job *job); /* then on the loop's */
    struct weir__crew *crew;
    weir__message message;
} weir__job;

/* Threads that are started as jobs need them. */
typedef struct weir__crew {
    const char *name;
    weir__inbox *inbox;
    size_t max_threads; /* SIZE_MAX: every job starts at once, for jobs that sleep */
    size_t unfinished;  /* jobs; only the loop's thread uses it */
    pthread_t *threads;
    size_t thread_count, thread_capacity;

    pthread_mutex_t lock;
    pthread_cond_t wanted;
    weir__link queue;
    bool stopping;
} weir__crew;

void weir__crew_init(weir__crew *crew, const char *name, weir__inbox *inbox, size_t max_threads);

/* Every job must be done. */
void weir__crew_destroy(weir__crew *crew);

/* False if there is no thread for it. */
bool weir__crew_try(weir__crew *crew, weir__job *job);

/* Does the work on this thread; `done` still comes later. */
void weir__crew_do_here(weir__crew *crew, weir__job *job);

/* The first of those, or else the second. */
void weir__crew_add(weir__crew *crew, weir__job *job);
