/* This uses a plain handler, because a uv_signal_t calls back only while the loop runs. The second Ctrl-C
 * must work when the loop is blocked, as in a write to a full pipe. The first need not wake the loop, since
 * the next step to finish will. */
#include "interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

/* Wrappers such as `timeout` deliver one signal twice, well within this time. */
enum { SAME_INTERRUPT_NS = 100 * 1000 * 1000 };

static atomic_llong first_at; /* in nanoseconds, or 0 */

static void on_interrupt(int number) {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    long long now = clock.tv_sec * 1000000000LL + clock.tv_nsec;
    long long first = 0;
    bool is_first = atomic_compare_exchange_strong(&first_at, &first, now);
    if (is_first || now - first < SAME_INTERRUPT_NS) return;
    signal(number, SIG_DFL);
    raise(number);
}

void interrupt_watch(void) {
    struct sigaction inherited;
    if (!sigaction(SIGINT, NULL, &inherited) && inherited.sa_handler == SIG_IGN) return;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART}, NULL);
}

bool interrupt_arrived(void) {
    return atomic_load(&first_at) != 0;
}
