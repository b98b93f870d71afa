/* The loop: it keeps steps queued for every sequence, and prints their tokens as they come. */
#pragma once

#include "model.h"
#include "options.h"
#include "summary.h"

#include <weir/tensor.h>

/* Runs libuv's default loop, which is the runtime's, until every sequence has ended. Ctrl-C and a pipe
 * whose reader has left end them too, and are not failures. `logits` may be NULL. */
weir_status generate(weir_runtime *runtime, const model *weights, const options *given,
                     weir_npy_writer *logits, summary *speed, weir_error *error);
