/* Launches an expression. */
#include "graph/pipeline/model/emit/expression.h"
#include "graph/pipeline/model/emit/kernels.h"
#include "graph/pipeline/model/plain/numbers.h"
#include "weir_plain_map.h"
#include "weir_plain_map_floats.h"

#include <weir/buffer.h>

static bool is_float_or_bool(weir_type type) {
    return type == WEIR_BOOL || (weir__is_real(type) && type != WEIR_F64);
}

/* A float may also stand for an integer that is only cast to a float. */
static bool suits_floats(const weir__expression *expression, weir_type result) {
    for (size_t i = 0; i < expression->instruction_count; i++) {
        const plain_instruction *step = &expression->instructions[i];
        if (!is_float_or_bool(step->to_type) || step->from_type == WEIR_F64) return false;
        if (!is_float_or_bool(step->from_type) && step->operation != PLAIN_CAST) return false;
    }
    return is_float_or_bool(result);
}

static bool steps_evenly(const weir__strided *layout, uint32_t outer) {
    return layout->strides[outer] == layout->strides[outer + 1] * layout->shape.sizes[outer + 1];
}

/* The axes that the kernel steps along, the innermost first. Neighbours that all the leaves allow become one.
 */
typedef struct {
    uint32_t count;
    uint32_t innermost[WEIR_MAX_RANK]; /* of the expression's axes in each */
    uint32_t sizes[WEIR_MAX_RANK];
} kernel_axes;

static kernel_axes merge_axes(const weir__expression *expression) {
    kernel_axes axes = {0};
    for (uint32_t axis = expression->shape.rank; axis-- > 0;) {
        bool merges = axes.count > 0;
        for (size_t i = 0; merges && i < expression->leaf_count; i++) {
            const weir__leaf *leaf = &expression->leaves[i];
            merges = steps_evenly(&leaf->layout, axis) && steps_evenly(&leaf->index_layout, axis);
        }
        if (!merges) {
            axes.innermost[axes.count] = axis;
            axes.sizes[axes.count++] = 1;
        }
        axes.sizes[axes.count - 1] *= (uint32_t)expression->shape.sizes[axis];
    }
    return axes;
}

static plain_source source_of(const weir__value *value, const weir__strided *layout,
                              const kernel_axes *axes) {
    plain_source source = {.type = (plain_type)value->type, .offset = (int32_t)layout->offset};
    for (uint32_t i = 0; i < axes->count; i++)
        source.strides[i] = (int32_t)layout->strides[axes->innermost[i]];
    return source;
}

static bool is_vector(const plain_operand *operand) {
    const plain_source *source = &operand->source;
    bool is_aligned = source->offset % PLAIN_LANES == 0 && operand->step % PLAIN_LANES == 0;
    for (uint32_t i = 1; i < PLAIN_MAX_RANK; i++) is_aligned &= source->strides[i] % PLAIN_LANES == 0;
    return is_aligned && source->strides[0] == 1 && plain_is_real(source->type);
}

/* A thread's lanes share each index. */
static uint32_t count_lanes(const plain_map *args) {
    if (args->sizes[0].value % PLAIN_LANES) return 1;
    for (uint32_t i = 0; i < args->operand_count; i++)
        if (args->operands[i].indices.strides[0]) return 1;
    return PLAIN_LANES;
}

static void add_operand(weir__emitter *emitter, const weir__leaf *leaf, const kernel_axes *axes,
                        plain_map *args, weir__pointers *pointers) {
    plain_operand *operand = &args->operands[args->operand_count++];
    if (!leaf->value) {
        operand->constant = leaf->number;
        return;
    }
    size_t offset = (size_t)((char *)operand - (char *)args);
    weir_buffer *buffer =
        leaf->gather ? weir__weights_of(emitter, leaf->value) : weir__buffer_of(emitter, leaf->value);
    operand->source = source_of(leaf->value, &leaf->layout, axes);
    weir__point(pointers, offset + offsetof(plain_operand, source.data), buffer, WEIR_MODE_IN);
    operand->is_vector = weir_buffer_alignment(buffer) >= PLAIN_LANES * weir_type_size(leaf->value->type);
    if (!leaf->gather) return;
    operand->indices = source_of(leaf->indices, &leaf->index_layout, axes);
    weir__point(pointers, offset + offsetof(plain_operand, indices.data),
                weir__buffer_of(emitter, leaf->indices), WEIR_MODE_IN);
    operand->length = (int32_t)leaf->gather->as.gather.length;
    operand->step = (int32_t)leaf->gather->as.gather.step;
    /* Constant indices have been checked. */
    if (!leaf->indices->is_constant)
        operand->fault_code = weir__fault_code(emitter, leaf->gather->origin, operand->length);
}

static void prepare_for_floats(const weir__expression *expression, plain_map *args) {
    args->lanes = count_lanes(args);
    for (uint32_t i = 0; i < args->operand_count; i++) {
        plain_operand *operand = &args->operands[i];
        operand->is_vector = operand->is_vector && args->lanes > 1 && is_vector(operand);
        operand->constant.real =
            plain_to_real((plain_type)expression->leaves[i].number_type, operand->constant);
    }
}

#define LIMITS(name, operands, rank, instructions) {#name, operands, rank, instructions},

static const char *smallest_float_map(const plain_map *args, uint32_t rank) {
    static const struct {
        const char *name;
        uint32_t operands, rank, instructions;
    } kernels[] = {PLAIN_FLOAT_MAPS(LIMITS)};
    size_t i = 0;
    while (args->operand_count > kernels[i].operands || rank > kernels[i].rank ||
           args->instruction_count > kernels[i].instructions)
        i++;
    return kernels[i].name;
}

void weir__emit_map(weir__emitter *emitter, weir__value *value) {
    weir__expression expression;
    weir__expression_of(emitter->program, value, emitter->is_unfused, &expression);
    kernel_axes axes = merge_axes(&expression);
    plain_map args = {.type = (plain_type)value->type,
                      .lanes = 1,
                      .instruction_count = (uint32_t)expression.instruction_count};
    memcpy(args.instructions, expression.instructions, args.instruction_count * sizeof *args.instructions);
    for (uint32_t i = 0; i < PLAIN_MAX_RANK; i++)
        args.sizes[i] = weir__divisor_of(i < axes.count ? axes.sizes[i] : 1);

    weir__pointers pointers = {0};
    size_t earlier_faults = emitter->fault_count;
    for (size_t i = 0; i < expression.leaf_count; i++)
        add_operand(emitter, &expression.leaves[i], &axes, &args, &pointers);
    weir__point(&pointers, offsetof(plain_map, y), value->buffer, WEIR_MODE_OUT);
    if (emitter->fault_count > earlier_faults)
        weir__point(&pointers, offsetof(plain_map, fault), emitter->fault, WEIR_MODE_INOUT);

    weir__plain_call call = {&weir_plain_map_image, "map", .args = &args, .args_bytes = sizeof args};
    if (suits_floats(&expression, value->type)) {
        prepare_for_floats(&expression, &args);
        call.image = &weir_plain_map_floats_image;
        call.name = smallest_float_map(&args, axes.count);
    }
    args.threads = (uint32_t)value->count / args.lanes;
    call.launch = weir_launch_1d(args.threads);
    weir__emit_plain(emitter, call, &pointers);
}
