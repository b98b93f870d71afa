/* Whether a model can be padded. */
#pragma once

#include "signature.h"

/* Runs one short request by itself and padded, and fails unless the results agree. It blocks. */
weir_status padding_check(weir_context *context, weir_pipeline *pipeline, const signature *served,
                          weir_error *error);
