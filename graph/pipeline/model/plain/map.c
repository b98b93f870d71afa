/* Any elementwise expression, an element to a thread. */
#include "graph/pipeline/model/plain/map_operands.h"
#include "graph/pipeline/model/plain/operations.h"

__attribute__((noinline)) static plain_number load_operand(plain_type type, const void *data, int64_t index) {
    return plain_load(type, data, index);
}

WEIR_KERNEL void map(plain_map m) {
    if (weir_index_1d() >= m.threads) return;
    uint32_t element = (uint32_t)weir_index_1d();
    place at = place_of(&m, PLAIN_MAX_RANK, element);
    plain_number registers[PLAIN_MAX_OPERANDS] = {{0}};
    WEIR_UNROLL for (uint32_t i = 0; i < PLAIN_MAX_OPERANDS; i++) {
        const plain_operand *operand = &m.operands[i];
        if (i >= m.operand_count) continue;
        registers[i] = operand->constant;
        if (operand->source.data)
            registers[i] = load_operand(operand->source.type, operand->source.data,
                                        offset_of_operand(&m, operand, &at, load_index(operand, &at)));
    }
    WEIR_NO_UNROLL for (uint32_t i = 0; i < m.instruction_count; i++) {
        plain_instruction step = instruction_at(&m, PLAIN_MAX_INSTRUCTIONS, i);
        registers[step.x] = plain_operate(step.operation, step.from_type, step.to_type, registers[step.x],
                                          registers[step.y], registers[step.z]);
    }
    plain_store(m.type, m.y, element, registers[0]);
}
