/* Operators that work along axes. */
#include "graph/pipeline/model/operators/families.h"
#include "graph/pipeline/model/program/layers.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/movement.h"
#include "graph/pipeline/model/program/views.h"

#include <inttypes.h>
#include <math.h>

static weir__axes reduced_axes(const weir__call *call) {
    weir__integers axes = weir__integers_named_or_at(call, "axes", 1);
    if (axes.count) return weir__axis_set(call, axes, call->inputs[0]->shape.rank);
    return weir__integer(call, "noop_with_empty_axes", 0) ? 0 : weir__axes_from(call->inputs[0], 0);
}

static weir__value *reduce_over(const weir__call *call, weir__value *x, weir__axes axes,
                                plain_reduction how) {
    weir__value *result = weir__reduce(call->program, x, axes, how);
    if (weir__integer(call, "keepdims", 1)) return result;
    weir__shape shape = {0};
    for (uint32_t axis = 0; axis < x->shape.rank; axis++)
        if (!(axes >> axis & 1)) weir__shape_add(call->program, &shape, x->shape.sizes[axis]);
    return weir__reshape(call->program, result, shape);
}

static weir__value *reduce(const weir__call *call) {
    plain_reduction how = {.operation = call->node->definition->operation};
    return reduce_over(call, call->inputs[0], reduced_axes(call), how);
}

static weir__value *reduce_mean(const weir__call *call) {
    plain_reduction how = {.operation = PLAIN_ADD, .is_mean = true};
    return reduce_over(call, call->inputs[0], reduced_axes(call), how);
}

static weir__value *sum_of(const weir__call *call, weir__value *x) {
    return reduce_over(call, x, reduced_axes(call), (plain_reduction){.operation = PLAIN_ADD});
}

static weir__value *reduce_l1(const weir__call *call) {
    return sum_of(call, weir__unary(call->program, PLAIN_ABS, call->inputs[0]));
}

static weir__value *reduce_sum_square(const weir__call *call) {
    return sum_of(call, weir__binary(call->program, PLAIN_MULTIPLY, call->inputs[0], call->inputs[0]));
}

/* Squares soon outgrow f16. */
static weir__value *reduce_l2(const weir__call *call) {
    weir__program *program = call->program;
    weir_type type = call->inputs[0]->type;
    weir__value *x =
        weir__cast(program, call->inputs[0], type == WEIR_F32 || weir__is_half(type) ? WEIR_F32 : WEIR_F64);
    weir__value *squares = sum_of(call, weir__binary(program, PLAIN_MULTIPLY, x, x));
    return weir__cast(program, weir__unary(program, PLAIN_SQRT, squares), type);
}

/* The largest term is taken out first, unless it is infinite. */
static weir__value *reduce_log_sum_exp(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *x = weir__cast(program, call->inputs[0], weir__widened(call->inputs[0]->type));
    weir__value *largest =
        weir__reduce(program, x, reduced_axes(call), (plain_reduction){.operation = PLAIN_MAX});
    weir__value *is_finite =
        weir__with_number(program, PLAIN_LESS, weir__unary(program, PLAIN_ABS, largest), INFINITY);
    largest = weir__select(program, is_finite, largest, weir__scalar(program, x->type, 0));
    weir__value *total =
        sum_of(call, weir__unary(program, PLAIN_EXP, weir__binary(program, PLAIN_SUBTRACT, x, largest)));
    weir__value *y = weir__binary(program, PLAIN_ADD, weir__unary(program, PLAIN_LOG, total),
                                  weir__reshape(program, largest, total->shape));
    return weir__cast(program, y, call->inputs[0]->type);
}

static weir__value *index_of_extreme(const weir__call *call) {
    weir__value *x = call->inputs[0];
    plain_reduction how = {.operation = call->node->definition->operation,
                           .gives_index = true,
                           .prefers_last = weir__integer(call, "select_last_index", 0)};
    return reduce_over(call, x, 1u << weir__axis(call, weir__integer(call, "axis", 0), x->shape.rank), how);
}

static weir__value *cum_sum(const weir__call *call) {
    weir__value *x = call->inputs[0];
    weir__value *lines =
        weir__around(call->program, x, weir__axis(call, weir__integer_at(call, 1, 0), x->shape.rank));
    WEIR__VALUE(sums, WEIR__RUNNING_SUM, x->type, lines->shape);
    sums.as.running_sum.is_exclusive = weir__integer(call, "exclusive", 0) != 0;
    sums.as.running_sum.is_reversed = weir__integer(call, "reverse", 0) != 0;
    return weir__reshape(call->program, WEIR__ADD(call->program, &sums, lines), x->shape);
}

static weir__value *top_k(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *x = call->inputs[0];
    uint32_t axis = weir__axis(call, weir__integer(call, "axis", -1), x->shape.rank),
             last = x->shape.rank - 1;
    int64_t k = weir__integer_at(call, 1, 0), length = x->shape.sizes[axis];
    if (k < 0 || k > length)
        weir__refuse(program, "expected a k from 0 to %" PRId64 ", found %" PRId64, length, k);
    weir__value *rows = weir__move_axis(program, x, axis, last);
    weir__shape shape = rows->shape;
    shape.sizes[last] = k;
    WEIR__VALUE(top, WEIR__TOP_K, WEIR_I64, WEIR__SHAPE(weir__shape_span(&shape, 0, last), k));
    top.as.is_largest = weir__integer(call, "largest", 1);
    rows = weir__reshape(program, rows, WEIR__SHAPE(top.shape.sizes[0], length));
    weir__value *indices = weir__reshape(program, WEIR__ADD(program, &top, rows), shape);
    indices = weir__move_axis(program, indices, last, axis);
    weir__set_output(call, 1, indices);
    return weir__gather_elements(program, x, axis, indices);
}

/* Before opset 13 a softmax takes all the axes from its own. */
static bool takes_later_axes(const weir__call *call) {
    return call->opset < 13;
}

static uint32_t softmax_axis(const weir__call *call) {
    return weir__axis(call, weir__integer(call, "axis", takes_later_axes(call) ? 1 : -1),
                      call->inputs[0]->shape.rank);
}

static weir__value *softmax(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *x = call->inputs[0];
    uint32_t axis = softmax_axis(call), last = x->shape.rank - 1;
    if (takes_later_axes(call)) return weir__softmax(program, x, axis);
    weir__value *weights = weir__softmax(program, weir__move_axis(program, x, axis, last), last);
    return weir__move_axis(program, weights, last, axis);
}

static weir__value *log_softmax(const weir__call *call) {
    weir__program *program = call->program;
    weir_type type = call->inputs[0]->type;
    weir__value *x = weir__cast(program, call->inputs[0], weir__widened(type));
    uint32_t axis = softmax_axis(call);
    weir__axes axes = takes_later_axes(call) ? weir__axes_from(x, axis) : 1u << axis;
    x = weir__binary(program, PLAIN_SUBTRACT, x,
                     weir__reduce(program, x, axes, (plain_reduction){.operation = PLAIN_MAX}));
    weir__value *total = weir__reduce(program, weir__unary(program, PLAIN_EXP, x), axes,
                                      (plain_reduction){.operation = PLAIN_ADD});
    return weir__cast(program,
                      weir__binary(program, PLAIN_SUBTRACT, x, weir__unary(program, PLAIN_LOG, total)), type);
}

#define REDUCTION 1, 2, .attributes = "axes keepdims noop_with_empty_axes", .shape_inputs = WEIR__INPUT_BIT(1)

const weir__operator weir__reduction_operators[] = {
    {"ArgMax", index_of_extreme, 1, 1, .attributes = "axis keepdims select_last_index",
     .operation = PLAIN_MAX},
    {"ArgMin", index_of_extreme, 1, 1, .attributes = "axis keepdims select_last_index",
     .operation = PLAIN_MIN},
    {"CumSum", cum_sum, 2, 2, .attributes = "exclusive reverse", .shape_inputs = WEIR__INPUT_BIT(1)},
    {"LogSoftmax", log_softmax, 1, 1, .attributes = "axis"},
    {"ReduceL1", reduce_l1, REDUCTION},
    {"ReduceL2", reduce_l2, REDUCTION},
    {"ReduceLogSumExp", reduce_log_sum_exp, REDUCTION},
    {"ReduceMax", reduce, REDUCTION, .operation = PLAIN_MAX},
    {"ReduceMean", reduce_mean, REDUCTION},
    {"ReduceMin", reduce, REDUCTION, .operation = PLAIN_MIN},
    {"ReduceProd", reduce, REDUCTION, .operation = PLAIN_MULTIPLY},
    {"ReduceSum", reduce, REDUCTION, .operation = PLAIN_ADD},
    {"ReduceSumSquare", reduce_sum_square, REDUCTION},
    {"Softmax", softmax, 1, 1, .attributes = "axis"},
    {"TopK", top_k, 2, 2, .attributes = "axis largest sorted", .shape_inputs = WEIR__INPUT_BIT(1)},
    {0},
};
