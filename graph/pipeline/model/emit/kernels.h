/* Each of these emits the kernel that writes a value to its buffer. */
#pragma once

#include "graph/pipeline/model/emit/emitter.h"

/* A view, a map or a gather. */
void weir__emit_map(weir__emitter *emitter, weir__value *value);

void weir__emit_scatter(weir__emitter *emitter, weir__value *value);
void weir__emit_concat(weir__emitter *emitter, weir__value *value);
void weir__emit_reduce(weir__emitter *emitter, weir__value *value);
void weir__emit_running_sum(weir__emitter *emitter, weir__value *value);
void weir__emit_top_k(weir__emitter *emitter, weir__value *value);
void weir__emit_pool(weir__emitter *emitter, weir__value *value);
void weir__emit_blocks(weir__emitter *emitter, weir__value *value);

void weir__emit_product(weir__emitter *emitter, weir__value *value);
void weir__emit_conv(weir__emitter *emitter, weir__value *value);
void weir__emit_norm(weir__emitter *emitter, weir__value *value);
void weir__emit_softmax(weir__emitter *emitter, weir__value *value);
void weir__emit_attention(weir__emitter *emitter, weir__value *value);
