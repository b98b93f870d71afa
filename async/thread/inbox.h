/* The inbox is how other threads reach the loop's thread. It is a queue of messages under a lock. */
#pragma once

#include "core/base/list.h"

#include <pthread.h>
#include <stdatomic.h>
#include <uv.h>

/* It is a member of whatever it is about. */
typedef struct weir__message {
    void (*receive)(struct weir__message *message); /* on the loop's thread; it may free the message */
    weir__link link;
} weir__message;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t arrived;
    weir__link messages;
    atomic_bool has_messages; /* so that polling takes no lock */
    uv_async_t *wake;         /* valid whenever a message can be on its way */
    bool closed;
} weir__inbox;

static inline void weir__message_init(weir__message *message, void (*receive)(weir__message *message)) {
    message->receive = receive;
    weir__list_init(&message->link);
}

void weir__inbox_init(weir__inbox *inbox);
void weir__inbox_destroy(weir__inbox *inbox);

/* Any thread. The loop must be attached. The poster must not touch the message, or the inbox, afterwards. */
void weir__inbox_post(weir__inbox *inbox, weir__message *message);

/* The same, but it returns false, and does nothing, once the inbox is closed. */
bool weir__inbox_try_post(weir__inbox *inbox, weir__message *message);

void weir__inbox_close(weir__inbox *inbox);

/* Receives messages until there are none or uv_hrtime() passes `deadline`. Returns whether there were any. */
bool weir__inbox_drain(weir__inbox *inbox, uint64_t deadline);

/* Blocks until there is a message, or for this long. */
void weir__inbox_wait(weir__inbox *inbox, uint64_t nanoseconds);

static inline bool weir__inbox_has_messages(weir__inbox *inbox) {
    return atomic_load_explicit(&inbox->has_messages, memory_order_acquire);
}
