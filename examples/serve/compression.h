/* Bodies in gzip and deflate, through zlib. Any thread. */
#pragma once

#include "bytes.h"

#include <weir/error.h>

#include <uv.h>

typedef enum { CODING_NONE, CODING_GZIP, CODING_DEFLATE, CODING_UNKNOWN } content_coding;

/* Replaces what `to` holds with the data, which may be in either coding. It fails with WEIR_ERR_LIMIT as soon
 * as that passes `max_bytes`, with WEIR_ERR_INVALID for damaged data, or with WEIR_ERR_NO_MEMORY. */
weir_status compression_inflate(bytes *to, const char *data, size_t length, size_t max_bytes,
                                weir_error *error);

/* Replaces what `to` holds with the pieces, end to end. Check `to->failed`. */
void compression_deflate(bytes *to, content_coding coding, const uv_buf_t *pieces, size_t count);
