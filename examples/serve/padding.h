/* Whether a model can be padded. */
#pragma once

#include "signature.h"

/* Runs a few short requests and a long one, each by itself and padded, and fails unless the results agree. It
 * blocks. The path is for the message. */
weir_status padding_check(weir_context *context, weir_pipeline *pipeline, const signature *served,
                          weir_type precision, const char *path, weir_error *error);
