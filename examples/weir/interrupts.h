/* Defers SIGINT, SIGTERM, SIGHUP and SIGQUIT, so that a run can remove its temporary files first. */
#pragma once

#include <weir/error.h>

/* From here on those signals only wake the default loop. */
void interrupts_begin(void);

/* Runs the default loop once, without waiting unless `wait`. Sets the error if a signal has come. */
void interrupts_poll(bool wait, weir_error *error);

/* Stops watching. If a poll saw a signal, the process dies of it, which tells a shell to stop its script too.
 */
void interrupts_end(void);
