#include "async/thread/inbox.h"

#include <time.h>

enum { SECOND = 1000000000 };

void weir__inbox_init(weir__inbox *inbox) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&inbox->arrived, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&inbox->lock, NULL);
    weir__list_init(&inbox->messages);
}

void weir__inbox_destroy(weir__inbox *inbox) {
    WEIR__ASSERT(weir__list_empty(&inbox->messages));
    pthread_cond_destroy(&inbox->arrived);
    pthread_mutex_destroy(&inbox->lock);
}

/* The wake-up is sent under the lock, so the loop cannot take the message and close the handle before it. */
static bool post(weir__inbox *inbox, weir__message *message, bool even_if_closed) {
    pthread_mutex_lock(&inbox->lock);
    bool accepted = even_if_closed || !inbox->closed;
    if (accepted) {
        bool first = weir__list_empty(&inbox->messages);
        weir__list_append(&inbox->messages, &message->link);
        atomic_store(&inbox->has_messages, true); /* before the wake-up, or the loop could miss it */
        if (first) uv_async_send(inbox->wake);
        pthread_cond_signal(&inbox->arrived);
    }
    pthread_mutex_unlock(&inbox->lock);
    return accepted;
}

void weir__inbox_post(weir__inbox *inbox, weir__message *message) {
    post(inbox, message, true);
}

bool weir__inbox_try_post(weir__inbox *inbox, weir__message *message) {
    return post(inbox, message, false);
}

void weir__inbox_close(weir__inbox *inbox) {
    pthread_mutex_lock(&inbox->lock);
    inbox->closed = true;
    pthread_mutex_unlock(&inbox->lock);
}

bool weir__inbox_drain(weir__inbox *inbox, uint64_t deadline) {
    if (!weir__inbox_has_messages(inbox)) return false;
    do {
        pthread_mutex_lock(&inbox->lock);
        weir__message *message = WEIR__CONTAINER(inbox->messages.next, weir__message, link);
        weir__list_remove(&message->link);
        atomic_store_explicit(&inbox->has_messages, !weir__list_empty(&inbox->messages),
                              memory_order_relaxed);
        pthread_mutex_unlock(&inbox->lock);
        message->receive(message);
    } while (weir__inbox_has_messages(inbox) && uv_hrtime() < deadline);
    return true;
}

void weir__inbox_wait(weir__inbox *inbox, uint64_t nanoseconds) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    nanoseconds += (uint64_t)until.tv_nsec;
    until.tv_sec += (time_t)(nanoseconds / SECOND);
    until.tv_nsec = (long)(nanoseconds % SECOND);
    pthread_mutex_lock(&inbox->lock);
    while (weir__list_empty(&inbox->messages) &&
           pthread_cond_timedwait(&inbox->arrived, &inbox->lock, &until) == 0)
        continue;
    pthread_mutex_unlock(&inbox->lock);
}
