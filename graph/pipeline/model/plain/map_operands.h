/* How a thread of a map finds its operands and its instructions. A limit is a constant of the kernel. */
#pragma once

#include "graph/pipeline/model/plain/args.h"
#include "graph/pipeline/model/plain/numbers.h"

#include <weir/device.h>

typedef struct {
    int32_t along[PLAIN_MAX_RANK];
} place;

WEIR_INLINE place place_of(const plain_map *map, uint32_t max_rank, uint32_t element) {
    place at = {{0}};
    WEIR_UNROLL for (uint32_t axis = 0; axis < max_rank; axis++) {
        uint32_t rest = element;
        if (axis + 1 < max_rank) element = divide_off(&rest, map->sizes[axis]);
        at.along[axis] = (int32_t)rest;
    }
    return at;
}

WEIR_INLINE int32_t offset_in(const plain_source *source, const place *at) {
    int32_t offset = source->offset;
    WEIR_UNROLL for (uint32_t axis = 0; axis < PLAIN_MAX_RANK; axis++) {
        offset += at->along[axis] * source->strides[axis];
    }
    return offset;
}

/* The indices are of i32 or i64. An operand with none gets 0. */
WEIR_INLINE int64_t load_index(const plain_operand *operand, const place *at) {
    const plain_source *indices = &operand->indices;
    if (!indices->data) return 0;
    int32_t which = offset_in(indices, at);
    return indices->type == PLAIN_I64 ? ((const int64_t *)indices->data)[which]
                                      : ((const int32_t *)indices->data)[which];
}

WEIR_INLINE int32_t offset_of_operand(const plain_map *map, const plain_operand *operand, const place *at,
                                      int64_t index) {
    int32_t offset = offset_in(&operand->source, at);
    if (!operand->indices.data) return offset;
    if (index < 0) index += operand->length;
    if (index >= 0 && index < operand->length) return offset + (int32_t)index * operand->step;
    weir_atomic_max(map->fault, operand->fault_code, WEIR_RELAXED, WEIR_SCOPE_DEVICE);
    return offset;
}

WEIR_INLINE plain_instruction instruction_at(const plain_map *map, uint32_t max_instructions,
                                             uint32_t index) {
    uint32_t word = map->instructions[0].word;
    WEIR_UNROLL for (uint32_t i = 1; i < max_instructions; i++) {
        if (i == index) word = map->instructions[i].word;
    }
    return (plain_instruction){.word = word};
}
