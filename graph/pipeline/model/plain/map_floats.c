/* An elementwise expression that floats can hold throughout, up to four elements to a thread. All its loads
 * start before any is used. */
#include "graph/pipeline/model/plain/float_operations.h"
#include "graph/pipeline/model/plain/lanes.h"
#include "graph/pipeline/model/plain/map_operands.h"

typedef struct {
    weir_f32x4 lanes[PLAIN_MAX_OPERANDS];
} register_file;

WEIR_INLINE weir_f32x4 read_register(const register_file *file, uint32_t index) {
    switch (index) {
    case 0: return file->lanes[0];
    case 1: return file->lanes[1];
    case 2: return file->lanes[2];
    case 3: return file->lanes[3];
    case 4: return file->lanes[4];
    case 5: return file->lanes[5];
    case 6: return file->lanes[6];
    default: return file->lanes[7];
    }
}

WEIR_INLINE weir_f32x4 start_load(const plain_map *m, const plain_operand *operand, const place *at) {
    const plain_source *source = &operand->source;
    float constant = (float)operand->constant.real;
    if (!source->data) return (weir_f32x4){constant, constant, constant, constant};
    int32_t offset = offset_of_operand(m, operand, at);
    if (operand->is_vector) return load_packed(source->type, source->data, offset);
    return load_lanes(source->type, source->data, offset, m->lanes > 1 ? source->strides[0] : 0);
}

WEIR_INLINE weir_f32x4 in_each_lane(plain_operation operation, weir_f32x4 x, weir_f32x4 y, weir_f32x4 z) {
    WEIR_UNROLL for (int i = 0; i < PLAIN_LANES; i++) x[i] = plain_float_operation(operation, x[i], y[i], z[i]);
    return x;
}

WEIR_INLINE weir_f32x4 cast_lanes(plain_instruction step, weir_f32x4 x) {
    WEIR_UNROLL for (int i = 0; i < PLAIN_LANES; i++) {
        if (step.operation == PLAIN_NARROW) x[i] = plain_keep_finite(step.to_type, x[i]);
        x[i] = step.to_type == PLAIN_BOOL ? (float)(x[i] != 0) : plain_round_to(step.to_type, x[i]);
    }
    return x;
}

/* The commonest operations are chosen once for all the lanes. */
WEIR_INLINE weir_f32x4 execute(const register_file *file, plain_instruction step) {
    weir_f32x4 x = read_register(file, step.x);
    if (step.operation <= PLAIN_NARROW) return cast_lanes(step, x);
    weir_f32x4 y = read_register(file, step.y);
    switch (step.operation) {
    case PLAIN_ADD: return x + y;
    case PLAIN_SUBTRACT: return x - y;
    case PLAIN_MULTIPLY: return x * y;
    case PLAIN_SELECT: return in_each_lane(PLAIN_SELECT, x, y, read_register(file, step.z));
    default: return in_each_lane(step.operation, x, y, y);
    }
}

WEIR_KERNEL void map_floats(plain_map m) {
    if (weir_index_1d() >= m.threads) return;
    uint32_t first = (uint32_t)weir_index_1d() * m.lanes;
    place at = place_of(&m, first);
    register_file file = {{{0}}};
    WEIR_UNROLL for (uint32_t i = 0; i < PLAIN_MAX_OPERANDS; i++) {
        if (i < m.operand_count) file.lanes[i] = start_load(&m, &m.operands[i], &at);
    }
    WEIR_UNROLL for (uint32_t i = 0; i < PLAIN_MAX_OPERANDS; i++) {
        if (m.operands[i].is_vector) file.lanes[i] = unpack(m.operands[i].source.type, file.lanes[i]);
    }
    WEIR_NO_UNROLL for (uint32_t index = 0; index < m.instruction_count; index++) {
        plain_instruction step = instruction_at(&m, index);
        weir_f32x4 result = execute(&file, step);
        WEIR_UNROLL for (uint32_t i = 0; i < PLAIN_MAX_OPERANDS; i++) {
            if (i == step.x) file.lanes[i] = result;
        }
    }
    store_lanes(m.type, m.y, first, m.lanes, file.lanes[0]);
}
