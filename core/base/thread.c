#include "core/base/thread.h"

#include <signal.h>

bool weir__thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (started) pthread_setname_np(*thread, name);
    return started;
}
