/* Launches the plain kernels other than the maps. */
#include "graph/pipeline/model/emit/kernels.h"
#include "graph/pipeline/model/program/evaluate.h"
#include "graph/pipeline/model/program/views.h"
#include "weir_plain_along_axis.h"
#include "weir_plain_blocks.h"
#include "weir_plain_concat.h"
#include "weir_plain_pool.h"

#include <weir/buffer.h>

/* For a kernel that reads the value's first input, and writes the value. */
static weir__pointers input_and_output(weir__emitter *emitter, const weir__value *value, size_t x, size_t y) {
    weir__pointers pointers = {0};
    weir__point(&pointers, x, weir__dense_buffer_of(emitter, value->inputs[0]), WEIR_MODE_IN);
    weir__point(&pointers, y, value->buffer, WEIR_MODE_OUT);
    return pointers;
}

/* The least power of two that is `count` or more, up to `max`. */
static uint32_t power_of_two_for(uint32_t count, uint32_t max) {
    uint32_t power = 1;
    while (power < count && power < max) power *= 2;
    return power;
}

/* Neighbouring threads take neighbouring elements: of one line if that is dense, and otherwise of several. */
void weir__emit_reduce(weir__emitter *emitter, weir__value *value) {
    enum { WARP_SIZE = 32, MIN_ELEMENTS_EACH = 4 };
    weir__pointers pointers =
        input_and_output(emitter, value, offsetof(plain_reduce, x), offsetof(plain_reduce, y));
    plain_reduce args = weir__reduce_args(value);
    uint32_t lines = (uint32_t)value->count, side_by_side = power_of_two_for(args.extent.inner, WARP_SIZE);
    uint32_t members = power_of_two_for(args.extent.length / MIN_ELEMENTS_EACH, PLAIN_THREADS / side_by_side);
    side_by_side = power_of_two_for(lines, PLAIN_THREADS / members);
    weir_launch launch = {.grid = {(lines - 1) / side_by_side + 1}, .block = {side_by_side, members}};
    weir__emit_plain(emitter,
                     (weir__plain_call){&weir_plain_along_axis_image, "reduce", launch, &args, sizeof args},
                     &pointers);
}

void weir__emit_running_sum(weir__emitter *emitter, weir__value *value) {
    weir__pointers pointers =
        input_and_output(emitter, value, offsetof(plain_running_sum, x), offsetof(plain_running_sum, y));
    plain_running_sum args = weir__running_sum_args(value);
    weir_launch launch = weir_launch_1d((size_t)args.extent.outer * args.extent.inner);
    weir__emit_plain(
        emitter, (weir__plain_call){&weir_plain_along_axis_image, "running_sum", launch, &args, sizeof args},
        &pointers);
}

void weir__emit_top_k(weir__emitter *emitter, weir__value *value) {
    weir__pointers pointers =
        input_and_output(emitter, value, offsetof(plain_top_k, x), offsetof(plain_top_k, indices));
    const weir__value *x = value->inputs[0];
    plain_top_k args = {.type = (plain_type)x->type,
                        .length = (uint32_t)x->shape.sizes[1],
                        .k = (uint32_t)value->shape.sizes[1],
                        .is_largest = value->as.is_largest};
    weir_launch launch = {.grid = {(uint32_t)x->shape.sizes[0]},
                          .block = {power_of_two_for(args.length, PLAIN_THREADS)}};
    weir__emit_plain(emitter,
                     (weir__plain_call){&weir_plain_along_axis_image, "top_k", launch, &args, sizeof args},
                     &pointers);
}

void weir__emit_scatter(weir__emitter *emitter, weir__value *value) {
    weir__pointers pointers = {0};
    weir__point(&pointers, offsetof(plain_scatter, y), value->buffer, WEIR_MODE_INOUT);
    weir__point(&pointers, offsetof(plain_scatter, indices), weir__dense_buffer_of(emitter, value->inputs[1]),
                WEIR_MODE_IN);
    weir__point(&pointers, offsetof(plain_scatter, updates), weir__dense_buffer_of(emitter, value->inputs[2]),
                WEIR_MODE_IN);
    plain_scatter args = weir__scatter_args(value);
    args.fault_code = weir__fault_code(emitter, value->origin, args.rows);
    weir__point(&pointers, offsetof(plain_scatter, fault), emitter->fault, WEIR_MODE_INOUT);
    weir_launch launch = weir_launch_1d((size_t)args.columns * (args.combines ? 1 : args.count));
    weir__emit_plain(emitter,
                     (weir__plain_call){&weir_plain_along_axis_image, "scatter", launch, &args, sizeof args},
                     &pointers);
    weir__emit(emitter, weir_op_copy(value->buffer, weir__dense_buffer_of(emitter, value->inputs[0])));
}

void weir__emit_pool(weir__emitter *emitter, weir__value *value) {
    weir__pointers pointers =
        input_and_output(emitter, value, offsetof(plain_pool, x), offsetof(plain_pool, y));
    weir_type type = value->inputs[0]->type;
    uint32_t channels = (uint32_t)value->shape.sizes[4], lanes = PLAIN_POOL_LANES;
    bool has_vectors = weir__is_real(value->type) && type != WEIR_F64 && channels % lanes == 0 &&
                       weir_buffer_alignment(pointers.items[0].buffer) >= PLAIN_LANES * weir_type_size(type);
    if (!has_vectors) lanes = 1;
    plain_pool args = {.type = (plain_type)type,
                       .threads = (uint32_t)value->count / lanes,
                       .channels = channels,
                       .threads_in_pixel = weir__divisor_of(channels / lanes),
                       .window = value->as.pool};
    for (uint32_t axis = 0; axis < 3; axis++)
        args.outputs[axis] = weir__divisor_of((uint32_t)value->shape.sizes[axis + 1]);
    weir__emit_plain(emitter,
                     (weir__plain_call){&weir_plain_pool_image, has_vectors ? "pool_vectors" : "pool",
                                        weir_launch_1d(args.threads), &args, sizeof args},
                     &pointers);
}

void weir__emit_blocks(weir__emitter *emitter, weir__value *value) {
    weir__value *x = value->inputs[0];
    weir__strided layout = weir__layout_of(x);
    const int64_t *sizes = value->shape.sizes;
    plain_blocks args = {.from_type = (plain_type)x->type,
                         .to_type = (plain_type)value->type,
                         .threads = (uint32_t)value->count / PLAIN_BLOCK_MULTIPLE,
                         .height = (uint32_t)x->shape.sizes[1],
                         .width = (uint32_t)x->shape.sizes[2],
                         .channels = (uint32_t)x->shape.sizes[3],
                         .offset = (uint32_t)layout.offset,
                         .top = value->as.blocks.padding[0],
                         .left = value->as.blocks.padding[1],
                         .block_height = weir__divisor_of(value->as.blocks.side[0]),
                         .block_width = weir__divisor_of(value->as.blocks.side[1]),
                         .blocks_down = weir__divisor_of((uint32_t)sizes[1]),
                         .blocks_across = weir__divisor_of((uint32_t)sizes[2]),
                         .threads_in_block = weir__divisor_of((uint32_t)sizes[3] / PLAIN_BLOCK_MULTIPLE)};
    for (size_t axis = 0; axis < WEIR__LENGTH(args.strides); axis++)
        args.strides[axis] = (uint32_t)layout.strides[axis];
    weir__pointers pointers = {0};
    weir__point(&pointers, offsetof(plain_blocks, x), weir__buffer_of(emitter, weir__source_of(x)),
                WEIR_MODE_IN);
    weir__point(&pointers, offsetof(plain_blocks, y), value->buffer, WEIR_MODE_OUT);
    weir__emit_plain(emitter,
                     (weir__plain_call){&weir_plain_blocks_image, "blocks", weir_launch_1d(args.threads),
                                        &args, sizeof args},
                     &pointers);
}

typedef struct {
    weir_buffer *buffer;
    size_t row_bytes, stride_bytes;
    bool is_filler; /* the buffer has one unit, of any size */
} piece;

enum { MAX_UNIT_BYTES = 16 };

/* A piece needs no copy if each of its rows is dense. */
static piece piece_of(weir__emitter *emitter, weir__value *x, int64_t rows) {
    size_t size = weir_type_size(x->type), row_bytes = (size_t)(x->count / rows) * size;
    weir__strided layout = weir__layout_of(x);
    if (x->is_constant && weir__source_of(x)->count == 1) {
        weir__value *scalar = weir__reshape(emitter->program, weir__source_of(x), (weir__shape){0});
        weir__value *unit =
            weir__broadcast(emitter->program, scalar, WEIR__SHAPE((int64_t)(MAX_UNIT_BYTES / size)));
        return (piece){weir__buffer_of(emitter, unit), row_bytes, .is_filler = true};
    }
    weir__shape matrix = WEIR__SHAPE(rows, x->count / rows);
    if (!weir__relayout(&layout, &matrix, &layout) || layout.strides[0] < 0 ||
        (matrix.sizes[1] > 1 && layout.strides[1] != 1))
        return (piece){weir__buffer_of(emitter, x), row_bytes, .stride_bytes = row_bytes};
    return (piece){weir__buffer_from(emitter, weir__source_of(x), layout.offset), row_bytes,
                   .stride_bytes = (size_t)layout.strides[0] * size};
}

void weir__emit_concat(weir__emitter *emitter, weir__value *value) {
    int64_t rows = weir__shape_span(&value->shape, 0, value->as.axis);
    piece pieces[PLAIN_MAX_PIECES];
    size_t multiples = MAX_UNIT_BYTES;
    for (size_t i = 0; i < value->input_count; i++) {
        pieces[i] = piece_of(emitter, value->inputs[i], rows);
        multiples |= pieces[i].row_bytes | pieces[i].stride_bytes | weir_buffer_alignment(pieces[i].buffer);
    }
    size_t unit = (size_t)1 << __builtin_ctzl(multiples);
    plain_concat args = {.unit_bytes = (uint32_t)unit,
                         .units = (uint32_t)(weir_buffer_bytes(value->buffer) / unit)};
    weir__pointers pointers = {0};
    uint32_t start = 0;
    for (size_t i = 0; i < PLAIN_MAX_PIECES; i++) {
        args.pieces[i].start = start;
        if (i >= value->input_count) continue;
        args.pieces[i].row_stride = (uint32_t)(pieces[i].stride_bytes / unit);
        args.pieces[i].step = !pieces[i].is_filler;
        start += (uint32_t)(pieces[i].row_bytes / unit);
        weir__point(&pointers, (size_t)((char *)&args.pieces[i].data - (char *)&args), pieces[i].buffer,
                    WEIR_MODE_IN);
    }
    args.row_units = weir__divisor_of(start);
    weir__point(&pointers, offsetof(plain_concat, y), value->buffer, WEIR_MODE_OUT);
    weir__emit_plain(emitter,
                     (weir__plain_call){&weir_plain_concat_image, "concat", weir_launch_1d(args.units), &args,
                                        sizeof args},
                     &pointers);
}
