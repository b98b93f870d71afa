/* The JSON of an inference's reply. Any thread. */
#pragma once

#include "infer_request.h"

/* Replaces what `to` holds. It reads only those outputs that are wanted as JSON. */
void infer_reply_write(bytes *to, const infer_request *request, const char *outputs);
