#include "graph/pipeline/model/emit/emitter.h"

#include "graph/pipeline/nn/library.h"

#include <weir/buffer.h>

#include <inttypes.h>

void weir__emitter_free(weir__emitter *emitter) {
    for (size_t i = 0; i < emitter->op_count; i++) weir_unref(emitter->ops[i]);
    for (size_t i = 0; i < emitter->held_count; i++) weir_unref(emitter->held[i]);
    free(emitter->ops);
    free(emitter->held);
    free(emitter->fault_messages);
}

weir_buffer *weir__hold(weir__emitter *emitter, weir_buffer *buffer) {
    if (!buffer || !WEIR__RESERVE(emitter->held, emitter->held_capacity, emitter->held_count + 1)) {
        weir_unref(buffer);
        weir__program_no_memory(emitter->program);
    }
    emitter->held[emitter->held_count++] = buffer;
    return buffer;
}

weir_buffer *weir__buffer_of(weir__emitter *emitter, weir__value *value) {
    value = weir__unshaped(value);
    value->is_read = true;
    if (value->buffer) return value->buffer;
    uint32_t count = weir__check_stored(emitter->program, value->count);
    if (value->is_constant)
        value->buffer = weir__constant_buffer(emitter->constants, emitter->program, value);
    else
        value->buffer = weir__hold(emitter, weir_temp(value->type, count));
    return value->buffer;
}

static weir_buffer *part_of(weir__emitter *emitter, weir_buffer *whole, int64_t first, int64_t count) {
    if ((size_t)count == weir_buffer_count(whole)) return whole;
    return weir__hold(emitter, weir_buffer_view(whole, (size_t)first, (size_t)count, NULL));
}

weir_buffer *weir__buffer_from(weir__emitter *emitter, weir__value *value, int64_t first) {
    return part_of(emitter, weir__buffer_of(emitter, value), first, value->count - first);
}

weir_buffer *weir__dense_buffer_of(weir__emitter *emitter, weir__value *value) {
    if (!value) return NULL;
    weir__strided layout = weir__layout_of(value);
    if (value->is_constant || !weir__is_dense(&layout)) return weir__buffer_of(emitter, value);
    return part_of(emitter, weir__buffer_of(emitter, weir__source_of(value)), layout.offset, value->count);
}

weir_buffer *weir__weights_of(weir__emitter *emitter, weir__value *value) {
    emitter->program->is_laying_out = true;
    weir_buffer *buffer = weir__dense_buffer_of(emitter, value);
    emitter->program->is_laying_out = false;
    return buffer;
}

void weir__emit(weir__emitter *emitter, weir_device_op *op) {
    weir__program *program = emitter->program;
    weir_error cause = {0};
    if (!WEIR__RESERVE(emitter->ops, emitter->op_capacity, emitter->op_count + 1)) {
        weir_unref(op);
        weir__program_no_memory(program);
    }
    if (program->origin && weir_op_status(op, NULL) == WEIR_OK) op = weir_op_label(op, program->origin);
    emitter->ops[emitter->op_count++] = op;
    if (weir_op_status(op, &cause) != WEIR_OK) weir__program_propagate(program, &cause);
}

uint32_t weir__fault_code(weir__emitter *emitter, const char *origin, int64_t length) {
    enum { MESSAGE_BYTES = 256 };
    if (!emitter->fault) emitter->fault = weir__hold(emitter, weir_temp(WEIR_U32, 1));
    if (!WEIR__RESERVE(emitter->fault_messages, emitter->fault_capacity, emitter->fault_count + 1))
        weir__program_no_memory(emitter->program);
    char *message = weir__program_take(emitter->program, MESSAGE_BYTES, 1);
    snprintf(message, MESSAGE_BYTES, "%s: an index is out of range for a size of %" PRId64, origin, length);
    emitter->fault_messages[emitter->fault_count++] = message;
    return (uint32_t)emitter->fault_count;
}

void weir__emit_plain(weir__emitter *emitter, weir__plain_call call, const weir__pointers *pointers) {
    weir_error cause = {0};
    weir_kernel *kernel = weir__nn_kernel_of(emitter->nn, call.image, call.name, &cause);
    if (!kernel) weir__program_propagate(emitter->program, &cause);
    const weir_struct value = {call.args, call.args_bytes, pointers->items, pointers->count};
    const weir_arg arg = weir_arg_struct(&value);
    weir__emit(emitter, weir_op_launch(kernel, call.launch, &arg, 1));
}
