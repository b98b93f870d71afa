#include "compression.h"

#include "no_memory.h"

#define ZLIB_CONST
#include <zlib.h>

/* zlib counts in 32 bits, so it gets a piece at a time. */
enum { PIECE_BYTES = 1 << 20, MIN_ROOM = 4 << 10 };
enum {
    GZIP_HEADER = 16,
    EITHER_HEADER = 32,
    MEMORY_LEVEL = 8
}; /* the first two are added to the window's bits */

static void feed(z_stream *stream, const char *end) {
    size_t left = (size_t)(end - (const char *)stream->next_in);
    stream->avail_in = (uInt)(left < PIECE_BYTES ? left : PIECE_BYTES);
}

static bool make_room(z_stream *stream, bytes *to) {
    if (!bytes_reserve(to, MIN_ROOM)) return false;
    size_t room = to->capacity - to->length;
    stream->next_out = (Bytef *)to->data + to->length;
    stream->avail_out = (uInt)(room < PIECE_BYTES ? room : PIECE_BYTES);
    return true;
}

static void note_output(const z_stream *stream, bytes *to) {
    to->length = (size_t)((const char *)stream->next_out - to->data);
}

/* Returns zlib's code: Z_STREAM_END if all is well, and Z_OK if it stopped past the limit. */
static int inflate_all(z_stream *stream, bytes *to, const char *end, size_t max_bytes) {
    int code = Z_OK;
    while (code == Z_OK && to->length <= max_bytes) {
        if (!make_room(stream, to)) return Z_MEM_ERROR;
        feed(stream, end);
        code = inflate(stream, Z_NO_FLUSH);
        note_output(stream, to);
        /* A gzip file may have several members. */
        if (code == Z_STREAM_END && (const char *)stream->next_in < end) code = inflateReset(stream);
    }
    return code;
}

weir_status compression_inflate(bytes *to, const char *data, size_t length, size_t max_bytes,
                                weir_error *error) {
    z_stream stream = {.next_in = (const Bytef *)data};
    bytes_clear(to);
    to->expected = max_bytes + MIN_ROOM;
    int code = inflateInit2(&stream, MAX_WBITS + EITHER_HEADER);
    if (code == Z_OK) code = inflate_all(&stream, to, data + length, max_bytes);
    if (to->length > max_bytes)
        weir_fail(error, WEIR_ERR_LIMIT, "once inflated, the body is over the limit of %zu bytes", max_bytes);
    else if (code == Z_MEM_ERROR)
        fail_for_memory(error);
    else if (code != Z_STREAM_END)
        weir_fail(error, WEIR_ERR_INVALID, "the body cannot be inflated: %s",
                  stream.msg ? stream.msg : "it ends early");
    inflateEnd(&stream);
    return error->status;
}

void compression_deflate(bytes *to, content_coding coding, const uv_buf_t *pieces, size_t count) {
    z_stream stream = {0};
    int bits = coding == CODING_GZIP ? MAX_WBITS + GZIP_HEADER : MAX_WBITS;
    bytes_clear(to);
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, bits, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
        to->failed = true;
        return;
    }
    for (const uv_buf_t *piece = pieces; piece < pieces + count; piece++) {
        const char *end = piece->base + piece->len;
        stream.next_in = (const Bytef *)piece->base;
        while ((const char *)stream.next_in < end && make_room(&stream, to)) {
            feed(&stream, end);
            deflate(&stream, Z_NO_FLUSH);
            note_output(&stream, to);
        }
    }
    for (int code = Z_OK; code == Z_OK && make_room(&stream, to); note_output(&stream, to))
        code = deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
}
