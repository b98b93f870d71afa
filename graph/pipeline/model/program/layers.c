#include "graph/pipeline/model/program/layers.h"

#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/views.h"

#include <math.h>

static weir__value *as_three_axes(weir__program *program, weir__value *x, uint32_t first, uint32_t end) {
    const weir__shape *shape = &x->shape;
    return weir__reshape(program, x,
                         WEIR__SHAPE(weir__shape_span(shape, 0, first), weir__shape_span(shape, first, end),
                                     weir__shape_span(shape, end, shape->rank)));
}

weir__value *weir__around(weir__program *program, weir__value *x, uint32_t axis) {
    return as_three_axes(program, x, axis, axis + 1);
}

weir__value *weir__extreme_of(weir__program *program, weir_type type, bool is_largest) {
    if (weir__is_real(type)) return weir__scalar(program, type, is_largest ? INFINITY : -INFINITY);
    if (type == WEIR_BOOL || type == WEIR_U8 || type == WEIR_U16 || type == WEIR_U32 || type == WEIR_U64)
        return weir__integer_scalar(program, type, is_largest ? -1 : 0);
    int64_t largest = INT64_MAX >> (64 - 8 * weir_type_size(type));
    return weir__integer_scalar(program, type, is_largest ? largest : -largest - 1);
}

static weir__value *reduce_nothing(weir__program *program, weir_type type, plain_reduction how) {
    if (how.gives_index) weir__refuse(program, "an axis of size 0 has no least or greatest element");
    if (how.is_mean) return weir__scalar(program, type, NAN);
    if (how.operation == PLAIN_ADD) return weir__scalar(program, type, 0);
    if (how.operation == PLAIN_MULTIPLY) return weir__scalar(program, type, 1);
    return weir__extreme_of(program, type, how.operation == PLAIN_MIN);
}

/* The order in memory, with the reduced axes drawn together at the first of them. */
static weir__permutation order_for(const weir__value *x, weir__axes axes, uint32_t *first, uint32_t *end) {
    weir__permutation memory = weir__memory_order(x), order = {0};
    uint32_t rank = x->shape.rank, count = 0;
    while (!(axes >> memory.axes[count] & 1)) {
        order.axes[count] = memory.axes[count];
        count++;
    }
    *first = count;
    for (uint32_t i = *first; i < rank; i++)
        if (axes >> memory.axes[i] & 1) order.axes[count++] = memory.axes[i];
    *end = count;
    for (uint32_t i = *first; i < rank; i++)
        if (!(axes >> memory.axes[i] & 1)) order.axes[count++] = memory.axes[i];
    return order;
}

weir__value *weir__reduce(weir__program *program, weir__value *x, weir__axes axes, plain_reduction how) {
    weir_type type = how.gives_index ? WEIR_I64 : x->type;
    weir__shape kept = x->shape;
    for (uint32_t axis = 0; axis < kept.rank; axis++) {
        if (!(axes >> axis & 1)) continue;
        if (kept.sizes[axis] == 1) axes &= ~(1u << axis);
        kept.sizes[axis] = 1;
    }
    if (!weir__shape_count(&kept)) return weir__literal(program, type, kept, NULL);
    if (!axes) return how.gives_index ? weir__filled(program, type, kept, 0) : x;
    if (!x->count) return weir__broadcast(program, reduce_nothing(program, type, how), kept);

    uint32_t first, end;
    weir__permutation order = order_for(x, axes, &first, &end);
    weir__value *ordered = weir__permute(program, x, order),
                *lines = as_three_axes(program, ordered, first, end);
    WEIR__VALUE(reduce, WEIR__REDUCE, type, WEIR__SHAPE(lines->shape.sizes[0], 1, lines->shape.sizes[2]));
    reduce.as.reduce.operation = how.operation;
    reduce.as.reduce.is_mean = how.is_mean;
    reduce.as.reduce.gives_index = how.gives_index;
    reduce.as.reduce.prefers_last = how.prefers_last;
    weir__shape shape = ordered->shape;
    for (uint32_t axis = first; axis < end; axis++) shape.sizes[axis] = 1;
    return weir__unpermute(program, weir__reshape(program, WEIR__ADD(program, &reduce, lines), shape), order);
}

weir__value *weir__mean(weir__program *program, weir__value *x, weir__axes axes) {
    return weir__reduce(program, x, axes, (plain_reduction){.operation = PLAIN_ADD, .is_mean = true});
}

/* The layers have no f64. */
static weir__value *for_layer(weir__program *program, weir__value *x) {
    weir__require_real(program, x);
    return x->type == WEIR_F64 ? weir__cast(program, x, WEIR_F32) : x;
}

static weir__value *add_layer(weir__program *program, weir__value *wanted, weir__value *x,
                              weir__value *weights) {
    weir_type type = x->type;
    x = for_layer(program, x);
    wanted->type = x->type;
    weir__value *result =
        WEIR__ADD(program, wanted, x, weights ? for_layer(program, weights) : NULL, NULL, NULL);
    return weir__cast(program, result, type);
}

static weir__shape matrices(weir__shape batch, int64_t rows, int64_t columns) {
    batch.sizes[batch.rank++] = rows;
    batch.sizes[batch.rank++] = columns;
    return batch;
}

static weir__shape batch_of(const weir__value *x) {
    weir__shape rows = weir__shape_without(&x->shape, x->shape.rank - 1);
    return weir__shape_without(&rows, rows.rank - 1);
}

/* For integers, and for sums of one term or none. */
static weir__value *multiply_plainly(weir__program *program, weir__value *a, weir__value *b) {
    uint32_t rank = WEIR__MAX(a->shape.rank, b->shape.rank);
    weir__value *terms = weir__binary(program, PLAIN_MULTIPLY, weir__insert_axis(program, a, a->shape.rank),
                                      weir__insert_axis(program, b, b->shape.rank - 2));
    weir__value *sums =
        weir__reduce(program, terms, 1u << (rank - 1), (plain_reduction){.operation = PLAIN_ADD});
    return weir__pick(program, sums, rank - 1, 0);
}

weir__value *weir__matmul(weir__program *program, weir__value *a, weir__value *b) {
    weir__require_same_type(program, a, b);
    int64_t m = a->shape.sizes[a->shape.rank - 2], k = a->shape.sizes[a->shape.rank - 1];
    int64_t n = b->shape.sizes[b->shape.rank - 1];
    if (b->shape.sizes[b->shape.rank - 2] != k)
        weir__refuse(program, "cannot multiply %s by %s", weir__shape_text_of(&a->shape).text,
                     weir__shape_text_of(&b->shape).text);
    /* Rotary positions are made so, and their angles would not survive 16 bits. */
    bool is_scaling = k == 1 && (a->is_constant || b->is_constant);
    if (!weir__is_real(a->type) || k == 0 || is_scaling) return multiply_plainly(program, a, b);

    weir__shape of_a = batch_of(a), of_b = batch_of(b), batch = weir__common_shape(program, &of_a, &of_b);
    weir__shape shape = matrices(batch, m, n);
    weir__require_valid_shape(program, &shape);
    b = weir__transpose(program, b);
    WEIR__VALUE(product, WEIR__PRODUCT, a->type, shape);
    if (of_b.rank == 0 || (b->is_constant && weir__shape_count(&of_b) == 1)) {
        int64_t rows = weir__shape_count(&batch) * m;
        product.shape = WEIR__SHAPE(rows, n);
        a = weir__reshape(program, a, WEIR__SHAPE(rows, k));
        b = weir__reshape(program, b, WEIR__SHAPE(n, k));
    } else {
        a = weir__broadcast(program, a, matrices(batch, m, k));
        b = weir__broadcast(program, b, matrices(batch, n, k));
    }
    return weir__reshape(program, add_layer(program, &product, a, b), shape);
}

weir__value *weir__convolve(weir__program *program, weir__value *x, weir__value *weights, weir__layer layer) {
    weir__require_same_type(program, x, weights);
    WEIR__VALUE(conv, WEIR__CONV, x->type, x->shape);
    for (uint32_t axis = 0; axis < 2; axis++) {
        int64_t padded = x->shape.sizes[axis + 1] + layer.padding[axis] + layer.padding[axis + 2];
        int64_t reach = (weights->shape.sizes[axis + 1] - 1) * layer.dilation[axis] + 1;
        conv.shape.sizes[axis + 1] = (padded - reach) / layer.stride[axis] + 1;
    }
    conv.shape.sizes[3] = weights->shape.sizes[0];
    if (!x->count) return weir__filled(program, x->type, conv.shape, 0);
    conv.as.layer = layer;
    return add_layer(program, &conv, x, weights);
}

static weir__value *add_row_layer(weir__program *program, weir__value *wanted, weir__value *x,
                                  uint32_t first) {
    wanted->shape =
        WEIR__SHAPE(weir__shape_span(&x->shape, 0, first), weir__shape_span(&x->shape, first, x->shape.rank));
    weir__value *rows = weir__reshape(program, x, wanted->shape);
    return weir__reshape(program, add_layer(program, wanted, rows, NULL), x->shape);
}

weir__value *weir__normalise(weir__program *program, weir__value *x, uint32_t first, float epsilon,
                             bool subtracts_mean) {
    WEIR__VALUE(norm, WEIR__NORM, x->type, x->shape);
    norm.as.norm.epsilon = epsilon;
    norm.as.norm.subtracts_mean = subtracts_mean;
    return add_row_layer(program, &norm, x, first);
}

weir__value *weir__softmax(weir__program *program, weir__value *x, uint32_t first) {
    WEIR__VALUE(softmax, WEIR__SOFTMAX, x->type, x->shape);
    return add_row_layer(program, &softmax, x, first);
}
