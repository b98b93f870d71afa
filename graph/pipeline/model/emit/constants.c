#include "graph/pipeline/model/emit/constants.h"

#include "graph/pipeline/model/program/fold.h"

#include <weir/buffer.h>

/* Folds are kept after smaller uploads, since biases and masks may share their steps. */
enum { MIN_FORGOTTEN_BYTES = 64 << 10 };

static weir_buffer *upload(weir_context *context, weir__program *program, weir__value *value) {
    weir_error cause = {0};
    weir_buffer *buffer =
        weir_buffer_from_host(context, value->type, weir__fold(program, value), (size_t)value->count, &cause);
    if (!buffer || weir_buffer_seal(buffer, &cause)) {
        weir_unref(buffer);
        weir__program_propagate(program, &cause);
    }
    if (weir_buffer_bytes(buffer) >= MIN_FORGOTTEN_BYTES) weir__forget_folds(program);
    return buffer;
}

weir_buffer *weir__constant_buffer(weir__constants *constants, weir__program *program, weir__value *value) {
    weir__key key = weir__key_of(value->fingerprint);
    weir_buffer *buffer = weir__table_get(&constants->buffers, key);
    if (buffer) return buffer;
    for (size_t i = 0; !buffer && i < constants->other_count; i++)
        buffer = weir__table_get(&constants->others[i]->buffers, key);
    buffer = buffer ? weir_ref(buffer) : upload(constants->context, program, value);
    if (!weir__table_put(&constants->buffers, &constants->arena, key, buffer)) {
        weir_unref(buffer);
        weir__program_no_memory(program);
    }
    constants->bytes += weir_buffer_bytes(buffer);
    return buffer;
}

void weir__constants_free(weir__constants *constants) {
    for (size_t i = 0; i < constants->buffers.capacity; i++)
        weir_unref((weir_buffer *)constants->buffers.entries[i].value);
    weir__arena_free(&constants->arena);
}
