/* Products of matrices. */
#include "graph/pipeline/model/operators/families.h"
#include "graph/pipeline/model/program/layers.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/views.h"

/* A vector is a row on the left, and a column on the right. */
static weir__value *multiply(const weir__call *call, weir__value *a, weir__value *b) {
    weir__program *program = call->program;
    weir__require_rank(call, a, 1, WEIR_MAX_RANK);
    weir__require_rank(call, b, 1, WEIR_MAX_RANK);
    bool is_row = a->shape.rank == 1, is_column = b->shape.rank == 1;
    weir__value *y = weir__matmul(program, is_row ? weir__insert_axis(program, a, 0) : a,
                                  is_column ? weir__insert_axis(program, b, 1) : b);
    if (is_row) y = weir__pick(program, y, y->shape.rank - 2, 0);
    return is_column ? weir__pick(program, y, y->shape.rank - 1, 0) : y;
}

static weir__value *matmul(const weir__call *call) {
    return multiply(call, call->inputs[0], call->inputs[1]);
}

static weir__value *factor(const weir__call *call, size_t index, const char *transposed) {
    weir__value *x = call->inputs[index];
    return x->shape.rank > 1 && weir__integer(call, transposed, 0) ? weir__transpose(call->program, x) : x;
}

/* Integers are scaled as real numbers. */
static weir__value *scaled(weir__program *program, weir__value *x, float scale) {
    if (scale == 1 || weir__is_real(x->type)) return weir__with_number(program, PLAIN_MULTIPLY, x, scale);
    return weir__cast(program, scaled(program, weir__cast(program, x, WEIR_F64), scale), x->type);
}

static weir__value *gemm(const weir__call *call) {
    weir__program *program = call->program;
    weir__require_rank(call, call->inputs[1], 2, 2);
    weir__value *y = multiply(call, factor(call, 0, "transA"), factor(call, 1, "transB"));
    weir__value *c = weir__optional_input(call, 2);
    float beta = weir__real(call, "beta", 1);
    y = scaled(program, y, weir__real(call, "alpha", 1));
    if (!c || beta == 0) return y;
    return weir__binary(program, PLAIN_ADD, y, weir__broadcast(program, scaled(program, c, beta), y->shape));
}

const weir__operator weir__product_operators[] = {
    {"Gemm", gemm, 2, 3, .attributes = "alpha beta transA transB"},
    {"MatMul", matmul, 2, .max_inputs = 2},
    {0},
};
