/* The JSON that describes a model, and that of an inference's reply. Any thread. */
#pragma once

#include "infer_request.h"

/* A new reference, or NULL. */
json_t *model_metadata(const model *served);

/* Replaces what `to` holds. It reads only those outputs that are wanted as JSON. */
void infer_reply_write(bytes *to, const infer_request *request, const char *outputs);
