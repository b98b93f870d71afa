#include "graph/pipeline/model/program/evaluate.h"

#include "graph/pipeline/model/plain/along_axis.h"
#include "graph/pipeline/tensor/convert.h"

#include <inttypes.h>

static int64_t row_length(const weir__shape *shape) {
    return shape->rank ? shape->sizes[shape->rank - 1] : 1;
}

static int64_t row_stride(const weir__strided *layout) {
    return layout->shape.rank ? layout->strides[layout->shape.rank - 1] : 0;
}

/* With a constant size, each memcpy is one move. */
WEIR_INLINE void copy_row_of(size_t size, char *to, const char *from, int64_t stride, int64_t length) {
    for (int64_t i = 0; i < length; i++)
        memcpy(to + i * (int64_t)size, from + i * stride * (int64_t)size, size);
}

static void copy_row(size_t size, char *to, const char *from, int64_t stride, int64_t length) {
    if (stride == 1)
        memcpy(to, from, (size_t)length * size);
    else if (size == 2)
        copy_row_of(2, to, from, stride, length);
    else if (size == 4)
        copy_row_of(4, to, from, stride, length);
    else
        copy_row_of(size, to, from, stride, length);
}

/* A transposed matrix goes in bands of columns, whose cache lines serve many rows. */
static void evaluate_view(const weir__value *view, char *to) {
    enum { BAND = 64 };
    int64_t size = (int64_t)weir_type_size(view->type);
    weir__strided layout = weir__layout_of(view);
    layout = weir__coalesce(&layout);
    int64_t length = row_length(&layout.shape), stride = row_stride(&layout),
            band = stride > 1 ? BAND : length;
    for (int64_t first = 0; first < length; first += band) {
        weir__row_cursor at = {0};
        char *row = to + first * size;
        do {
            int64_t start = weir__row_start(&layout, &at) + first * stride;
            copy_row((size_t)size, row, (const char *)view->inputs[0]->elements + start * size, stride,
                     WEIR__MIN(band, length - first));
            row += length * size;
        } while (weir__next_row(&layout.shape, &at));
    }
}

/* Whole weights come this way, so it is worth a loop of its own. */
static bool convert_quickly(const weir__value *map, void *to) {
    const weir__value *x = weir__source_of(map->inputs[0]);
    weir__strided layout = weir__layout_of(map->inputs[0]);
    if (!plain_is_cast(map->as.operation) || !weir__is_real(x->type) || !weir__is_real(map->type))
        return false;
    if (!weir__is_dense(&layout) || x->type == WEIR_F64) return false;
    const char *from = (const char *)x->elements + (size_t)layout.offset * weir_type_size(x->type);
    weir__convert(x->type, from, map->type, to, (size_t)map->count);
    if (map->as.operation == PLAIN_CAST || !weir__is_half(map->type)) return true;
    const uint16_t *halves = to, infinity = map->type == WEIR_F16 ? 0x7c00 : 0x7f80;
    for (int64_t i = 0; i < map->count; i++)
        if ((halves[i] & 0x7fff) == infinity) return false;
    return true;
}

static void evaluate_map(const weir__value *map, void *to) {
    if (convert_quickly(map, to)) return;
    weir__strided layouts[3];
    for (size_t j = 0; j < map->input_count; j++) layouts[j] = weir__layout_of(map->inputs[j]);
    plain_type from = (plain_type)map->inputs[0]->type, type = (plain_type)map->type;
    weir__row_cursor at = {0};
    int64_t written = 0, starts[3];
    do {
        for (size_t j = 0; j < map->input_count; j++) starts[j] = weir__row_start(&layouts[j], &at);
        for (int64_t i = 0; i < row_length(&map->shape); i++) {
            plain_number x[3] = {{0}};
            for (size_t j = 0; j < map->input_count; j++) {
                const weir__value *source = weir__source_of(map->inputs[j]);
                x[j] = plain_load((plain_type)source->type, source->elements,
                                  starts[j] + i * row_stride(&layouts[j]));
            }
            plain_store(type, to, written++, plain_operate(map->as.operation, from, type, x[0], x[1], x[2]));
        }
    } while (weir__next_row(&map->shape, &at));
}

int64_t weir__check_index(weir__program *program, int64_t index, int64_t length) {
    if (index < -length || index >= length)
        weir__refuse(program, "the index %" PRId64 " is out of range for a size of %" PRId64, index, length);
    return index < 0 ? index + length : index;
}

weir__strided weir__gather_layout(const weir__value *gather) {
    weir__strided layout = {.shape = gather->shape};
    memcpy(layout.strides, gather->as.gather.strides, sizeof layout.strides);
    return layout;
}

static void evaluate_gather(weir__program *program, const weir__value *gather, char *to) {
    const weir__value *table = gather->inputs[0], *indices = gather->inputs[1];
    size_t size = weir_type_size(gather->type);
    weir__strided layout = weir__gather_layout(gather);
    weir__row_cursor at = {0};
    int64_t written = 0;
    do {
        int64_t start = weir__row_start(&layout, &at);
        for (int64_t i = 0; i < row_length(&layout.shape); i++, written++) {
            int64_t index = plain_load((plain_type)indices->type, indices->elements, written).integer;
            index = weir__check_index(program, index, gather->as.gather.length);
            int64_t from = start + i * row_stride(&layout) + index * gather->as.gather.step;
            memcpy(to + (size_t)written * size, (const char *)table->elements + (size_t)from * size, size);
        }
    } while (weir__next_row(&layout.shape, &at));
}

static void evaluate_concat(const weir__value *concat, char *to) {
    int64_t rows = weir__shape_span(&concat->shape, 0, concat->as.axis);
    for (int64_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < concat->input_count; i++) {
            size_t bytes = (size_t)(concat->inputs[i]->count / rows) * weir_type_size(concat->type);
            to = mempcpy(to, (const char *)concat->inputs[i]->elements + (size_t)row * bytes, bytes);
        }
    }
}

static plain_extent extent_of(const weir__value *value) {
    const int64_t *sizes = value->shape.sizes;
    return (plain_extent){(uint32_t)sizes[0], (uint32_t)sizes[1], (uint32_t)sizes[2]};
}

plain_reduce weir__reduce_args(const weir__value *value) {
    return (plain_reduce){.from_type = (plain_type)value->inputs[0]->type,
                          .to_type = (plain_type)value->type,
                          .extent = extent_of(value->inputs[0]),
                          .reduction = {value->as.reduce.operation, value->as.reduce.is_mean,
                                        value->as.reduce.gives_index, value->as.reduce.prefers_last}};
}

plain_running_sum weir__running_sum_args(const weir__value *value) {
    return (plain_running_sum){.type = (plain_type)value->type,
                               .extent = extent_of(value),
                               .is_exclusive = value->as.running_sum.is_exclusive,
                               .is_reversed = value->as.running_sum.is_reversed};
}

plain_scatter weir__scatter_args(const weir__value *value) {
    return (plain_scatter){.type = (plain_type)value->type,
                           .rows = (uint32_t)value->shape.sizes[0],
                           .columns = (uint32_t)value->shape.sizes[1],
                           .count = (uint32_t)value->inputs[1]->count,
                           .combines = value->as.scatter.combines,
                           .operation = value->as.scatter.operation};
}

static void evaluate_reduce(const weir__value *value, void *to) {
    plain_reduce args = weir__reduce_args(value);
    args.x = value->inputs[0]->elements;
    args.y = to;
    for (uint32_t line = 0; line < value->count; line++)
        plain_store_reduced(&args, line, plain_reduce_part(&args, line, 0, 1));
}

static void evaluate_running_sum(const weir__value *value, void *to) {
    plain_running_sum args = weir__running_sum_args(value);
    args.x = value->inputs[0]->elements;
    args.y = to;
    for (uint32_t line = 0; line < args.extent.outer * args.extent.inner; line++) plain_sum_line(&args, line);
}

static void evaluate_scatter(weir__program *program, const weir__value *value, void *to) {
    plain_scatter args = weir__scatter_args(value);
    args.y = memcpy(to, value->inputs[0]->elements, (size_t)value->count * weir_type_size(value->type));
    args.indices = value->inputs[1]->elements;
    args.updates = value->inputs[2]->elements;
    for (uint32_t update = 0; update < args.count; update++) {
        weir__check_index(program, args.indices[update], args.rows);
        for (uint32_t column = 0; column < args.columns; column++) plain_scatter_one(&args, update, column);
    }
}

void weir__evaluate(weir__program *program, const weir__value *value, void *to) {
    switch (value->primitive) {
    case WEIR__VIEW: evaluate_view(value, to); break;
    case WEIR__MAP: evaluate_map(value, to); break;
    case WEIR__GATHER: evaluate_gather(program, value, to); break;
    case WEIR__SCATTER: evaluate_scatter(program, value, to); break;
    case WEIR__CONCAT: evaluate_concat(value, to); break;
    case WEIR__REDUCE: evaluate_reduce(value, to); break;
    default: evaluate_running_sum(value, to);
    }
}
