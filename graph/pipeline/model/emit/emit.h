#pragma once

#include "graph/pipeline/model/emit/emitter.h"

/* The op that writes each output of the program to its buffer in `outputs`. The program's inputs have their
 * buffers already. The caller owns the result. Afterwards the emitter's op_count is the number of kernels. */
weir_device_op *weir__emit_program(weir__emitter *emitter, weir_buffer *const *outputs);
