/* Turns a program's values into ops. It goes from the outputs to the inputs, and a value gets a kernel only
 * if a later kernel has asked for its memory. Failures are the program's. */
#pragma once

#include "graph/pipeline/model/emit/constants.h"
#include "graph/pipeline/model/program/program.h"

#include <weir/module.h>

typedef struct {
    weir__program *program;
    weir_nn *nn;
    weir__constants *constants;
    bool is_unfused; /* each map is a kernel of its own */

    weir_device_op **ops; /* the last first */
    size_t op_count, op_capacity;
    weir_buffer **held;
    size_t held_count, held_capacity;

    weir_buffer *fault; /* a temp of one u32; NULL until a kernel may find an index out of range */
    const char **fault_messages;
    size_t fault_count, fault_capacity;
} weir__emitter;

void weir__emitter_free(weir__emitter *emitter);

/* Takes a new reference, which may be NULL for a lack of memory, and lends it for as long as the emitter
 * lasts. */
weir_buffer *weir__hold(weir__emitter *emitter, weir_buffer *buffer);

/* The value's dense elements: a temp that its kernel will write, or an uploaded constant. */
weir_buffer *weir__buffer_of(weir__emitter *emitter, weir__value *value);

/* The same from element `first` on. */
weir_buffer *weir__buffer_from(weir__emitter *emitter, weir__value *value, int64_t first);

/* The same with no copy where the value is a dense part of another. NULL gives NULL. */
weir_buffer *weir__dense_buffer_of(weir__emitter *emitter, weir__value *value);

/* The same for a layer's weights or a table, which once uploaded need not stay on the host. */
weir_buffer *weir__weights_of(weir__emitter *emitter, weir__value *value);

/* Consumes the op, and puts it before those so far. */
void weir__emit(weir__emitter *emitter, weir_device_op *op);

/* The code with which a kernel fails the run for an index into this many places. */
uint32_t weir__fault_code(weir__emitter *emitter, const char *origin, int64_t length);

/* The buffers that the pointers of a plain kernel's struct stand for. */
typedef struct {
    weir_struct_buffer items[2 * PLAIN_MAX_OPERANDS + 2];
    size_t count;
} weir__pointers;

static inline void weir__point(weir__pointers *pointers, size_t offset, weir_buffer *buffer, weir_mode mode) {
    pointers->items[pointers->count++] = (weir_struct_buffer){offset, buffer, mode};
}

typedef struct {
    const weir_module_image *image;
    const char *name;
    weir_launch launch;
    const void *args;
    size_t args_bytes;
} weir__plain_call;

void weir__emit_plain(weir__emitter *emitter, weir__plain_call call, const weir__pointers *pointers);
