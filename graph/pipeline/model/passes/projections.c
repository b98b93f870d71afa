/* Makes one product of those that give an attention its queries, keys and values from one input. */
#include "graph/pipeline/model/passes/match.h"
#include "graph/pipeline/model/passes/passes.h"
#include "graph/pipeline/model/program/movement.h"
#include "graph/pipeline/model/program/order.h"
#include "graph/pipeline/model/program/views.h"

/* With these, each part of the result starts on a multiple of 16 bytes. */
enum { COLUMN_MULTIPLE = 8, MAX_STEPS_BACK = 6 };

/* The product behind views and elementwise work, such as rotary positions; or NULL if it cannot be merged. */
static weir__value *projection_of(weir__value *value) {
    for (int step = 0; step < MAX_STEPS_BACK && !value->is_constant; step++)
        if (value->primitive == WEIR__VIEW || value->primitive == WEIR__MAP) value = value->inputs[0];
    if (value->primitive != WEIR__PRODUCT || value->shape.rank != 2 || value->replacement) return NULL;
    const weir__value *bias = value->inputs[WEIR__LAYER_BIAS];
    bool is_plain = !value->as.layer.activation && !value->inputs[WEIR__LAYER_RESIDUAL];
    bool is_fixed = value->inputs[WEIR__LAYER_WEIGHT]->is_constant && (!bias || bias->is_constant);
    return is_plain && is_fixed && value->shape.sizes[1] % COLUMN_MULTIPLE == 0 ? value : NULL;
}

static void merge(weir__program *program, weir__value *const *products, size_t count) {
    weir__value *weights[3], *biases[3];
    bool has_bias = false;
    for (size_t i = 0; i < count; i++) {
        weights[i] = products[i]->inputs[WEIR__LAYER_WEIGHT];
        biases[i] = products[i]->inputs[WEIR__LAYER_BIAS];
        if (biases[i])
            has_bias = true;
        else
            biases[i] = weir__filled(program, products[i]->type, WEIR__SHAPE(products[i]->shape.sizes[1]), 0);
    }
    program->origin = products[0]->origin;
    weir__value draft = weir__draft_of(program, products[0]);
    draft.inputs[WEIR__LAYER_WEIGHT] = weir__concat(program, weights, count, 0);
    draft.inputs[WEIR__LAYER_BIAS] = has_bias ? weir__concat(program, biases, count, 0) : NULL;
    draft.shape.sizes[1] = draft.inputs[WEIR__LAYER_WEIGHT]->shape.sizes[0];
    weir__value *merged = weir__add_value(program, &draft);
    int64_t first = 0;
    for (size_t i = 0; i < count; i++) {
        products[i]->replacement = weir__slice(program, merged, 1, first, products[i]->shape.sizes[1]);
        first += products[i]->shape.sizes[1];
    }
}

/* Over another sequence, the keys and the values still share their input. */
static void merge_for(weir__program *program, const weir__value *value) {
    weir__value *of_values = projection_of(value->inputs[WEIR__VALUES]);
    if (!of_values) return;
    weir__value *products[3];
    size_t count = 0;
    for (size_t i = WEIR__QUERIES; i < WEIR__VALUES; i++) {
        weir__value *product = projection_of(value->inputs[i]);
        if (!product || product == of_values || (count && product == products[0])) continue;
        if (weir__are_same(product->inputs[WEIR__LAYER_X], of_values->inputs[WEIR__LAYER_X]) &&
            product->shape.sizes[0] == of_values->shape.sizes[0])
            products[count++] = product;
    }
    products[count++] = of_values;
    if (count > 1) merge(program, products, count);
}

void weir__merge_projections(weir__program *program) {
    weir__values live = weir__live_values(program);
    for (size_t i = 0; i < live.count; i++)
        if (live.items[i]->primitive == WEIR__ATTENTION) merge_for(program, live.items[i]);
}
