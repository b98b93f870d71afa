/* An elementwise expression that floats can hold throughout, up to four elements to a thread. All its loads
 * start before any is used. */
#include "graph/pipeline/model/plain/float_operations.h"
#include "graph/pipeline/model/plain/lanes.h"
#include "graph/pipeline/model/plain/map_operands.h"

/* Constants of a kernel. */
typedef struct {
    uint32_t operands, rank, instructions;
} map_limits;

typedef struct {
    weir_f32x4 lanes[PLAIN_MAX_OPERANDS];
} register_file;

/* Real registers have no index. */
WEIR_INLINE weir_f32x4 read_register(map_limits limits, const register_file *file, uint32_t index) {
    weir_f32x4 found = file->lanes[0];
    WEIR_UNROLL for (uint32_t i = 1; i < limits.operands; i++) {
        if (i == index) found = file->lanes[i];
    }
    return found;
}

WEIR_INLINE weir_f32x4 start_load(const plain_map *m, const plain_operand *operand, const place *at,
                                  int64_t index) {
    const plain_source *source = &operand->source;
    float constant = (float)operand->constant.real;
    if (!source->data) return (weir_f32x4){constant, constant, constant, constant};
    int32_t offset = offset_of_operand(m, operand, at, index);
    if (operand->is_vector) return load_packed(source->type, source->data, offset);
    return load_lanes(source->type, source->data, offset, m->lanes > 1 ? source->strides[0] : 0);
}

WEIR_INLINE weir_f32x4 in_each_lane(plain_operation operation, weir_f32x4 x, weir_f32x4 y, weir_f32x4 z) {
    WEIR_UNROLL for (int i = 0; i < PLAIN_LANES; i++) x[i] =
        plain_float_operation(operation, x[i], y[i], z[i]);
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
WEIR_INLINE weir_f32x4 execute(map_limits limits, const register_file *file, plain_instruction step) {
    weir_f32x4 x = read_register(limits, file, step.x);
    if (plain_is_cast(step.operation)) return cast_lanes(step, x);
    weir_f32x4 y = read_register(limits, file, step.y);
    switch (step.operation) {
    case PLAIN_ADD: return x + y;
    case PLAIN_SUBTRACT: return x - y;
    case PLAIN_MULTIPLY: return x * y;
    case PLAIN_SELECT: return in_each_lane(PLAIN_SELECT, x, y, read_register(limits, file, step.z));
    default: return in_each_lane(step.operation, x, y, y);
    }
}

WEIR_INLINE void load_operands(map_limits limits, const plain_map *m, const place *at, register_file *file) {
    int64_t indices[PLAIN_MAX_OPERANDS];
    WEIR_UNROLL for (uint32_t i = 0; i < limits.operands; i++) indices[i] = load_index(&m->operands[i], at);
    WEIR_UNROLL for (uint32_t i = 0; i < limits.operands; i++) {
        if (i < m->operand_count) file->lanes[i] = start_load(m, &m->operands[i], at, indices[i]);
    }
    WEIR_UNROLL for (uint32_t i = 0; i < limits.operands; i++) {
        if (m->operands[i].is_vector) file->lanes[i] = unpack(m->operands[i].source.type, file->lanes[i]);
    }
}

WEIR_INLINE void map(const plain_map *m, map_limits limits) {
    uint32_t first = (uint32_t)weir_index_1d() * m->lanes;
    place at = place_of(m, limits.rank, first);
    weir_wait_for_predecessors();
    if (weir_index_1d() >= m->threads) return;
    register_file file = {{{0}}};
    load_operands(limits, m, &at, &file);
    WEIR_NO_UNROLL for (uint32_t index = 0; index < m->instruction_count; index++) {
        plain_instruction step = instruction_at(m, limits.instructions, index);
        weir_f32x4 result = execute(limits, &file, step);
        WEIR_UNROLL for (uint32_t i = 0; i < limits.operands; i++) {
            if (i == step.x) file.lanes[i] = result;
        }
    }
    store_lanes(m->type, m->y, first, m->lanes, file.lanes[0]);
}

/* As many blocks as leave enough registers. */
#define BLOCKS_FOR(operands) ((operands) <= 2 ? 5 : (operands) <= 4 ? 4 : 3)

#define KERNEL(name, operands, rank, instructions)                      \
    WEIR_KERNEL WEIR_LAUNCH_BOUNDS(PLAIN_THREADS, BLOCKS_FOR(operands)) \
        WEIR_MANUAL_WAIT void name(plain_map m) {                       \
        map(&m, (map_limits){operands, rank, instructions});            \
    }

PLAIN_FLOAT_MAPS(KERNEL)
