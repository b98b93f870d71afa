/* Stopping a run, after a failure, a cancel or a timeout. What has been issued runs on; the rest is skipped.
 */
#pragma once

#include "async/sched/run.h"

/* It does nothing to a run that has stopped. */
void weir__run_stop(weir__run *root);

/* The same, and the error becomes the run's outcome, after "label: " if there is a label. */
void weir__run_fail(weir__run *root, const weir_error *error, const char *label);
