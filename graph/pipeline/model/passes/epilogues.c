/* Joins to a product, a convolution or a norm what follows it: a scale and a bias for each column, a residual
 * and an activation. Each round joins one step. */
#include "graph/pipeline/model/passes/match.h"
#include "graph/pipeline/model/passes/passes.h"
#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/views.h"

#include <math.h>

enum { MAX_ROUNDS = 8 };

static bool takes_epilogue(const weir__value *value) {
    return value->primitive == WEIR__PRODUCT || value->primitive == WEIR__CONV ||
           value->primitive == WEIR__NORM;
}

static int64_t columns_of(const weir__value *layer) {
    return layer->shape.sizes[layer->shape.rank - 1];
}

static bool is_dense(const weir__value *value) {
    weir__strided layout = weir__layout_of(value);
    return weir__is_dense(&layout);
}

/* Whether nothing but a bias has been joined. */
static bool is_linear(const weir__value *layer) {
    return layer->primitive == WEIR__NORM ||
           (!layer->as.layer.activation && !layer->inputs[WEIR__LAYER_RESIDUAL]);
}

static bool join_bias(weir__program *program, weir__value *layer, weir__value *term) {
    weir__value **bias = &layer->inputs[WEIR__LAYER_BIAS],
                *row = weir__repeated_row(program, term, columns_of(layer));
    if (!row || (layer->primitive != WEIR__NORM && layer->as.layer.activation)) return false;
    if (!row->is_constant && (*bias || row->count == term->count)) return false;
    if (*bias && !(*bias)->is_constant) return false;
    row = weir__cast(program, row, layer->type);
    *bias = *bias ? weir__binary(program, PLAIN_ADD, *bias, row) : row;
    return true;
}

static bool join_residual(weir__program *program, weir__value *layer, weir__value *term) {
    if (layer->primitive == WEIR__NORM || layer->inputs[WEIR__LAYER_RESIDUAL]) return false;
    if (!is_dense(term) || term->type != layer->type) return false;
    layer->inputs[WEIR__LAYER_RESIDUAL] = weir__reshape(program, term, layer->shape);
    layer->as.layer.residual_last = layer->as.layer.activation != WEIR_NN_IDENTITY;
    return true;
}

/* A scale far from 1 could take weights out of their range. */
static bool is_moderate(weir__program *program, plain_operation operation, weir__value *row, bool is_narrow) {
    const double *factors = weir__fold_reals(program, row), most = is_narrow ? 0x1p7 : 0x1p40;
    bool has_large_enough = false;
    for (int64_t i = 0; i < row->count; i++) {
        double factor = fabs(operation == PLAIN_DIVIDE ? 1 / factors[i] : factors[i]);
        if (!(factor <= most)) return false;
        has_large_enough |= factor >= 1 / most;
    }
    return has_large_enough;
}

/* The scale goes into the weights and the bias, whose first axis is the result's columns. */
static bool join_scale(weir__program *program, weir__value *layer, plain_operation operation,
                       weir__value *factor, bool is_narrow) {
    weir__value **weights = &layer->inputs[WEIR__LAYER_WEIGHT], **bias = &layer->inputs[WEIR__LAYER_BIAS];
    weir__value *row = weir__repeated_row(program, factor, columns_of(layer));
    if (!row || !row->is_constant || !is_linear(layer)) return false;
    if ((*weights && !(*weights)->is_constant) || (*bias && !(*bias)->is_constant)) return false;
    if (layer->primitive == WEIR__PRODUCT && layer->shape.rank > 2) return false;
    if (!*weights && operation == PLAIN_MULTIPLY)
        *weights = weir__cast(program, row, layer->type);
    else if (*weights && is_moderate(program, operation, row, is_narrow))
        *weights = weir__with_wide(program, operation, *weights,
                                   weir__along(program, row, 0, (*weights)->shape.rank));
    else
        return false;
    if (*bias) *bias = weir__with_wide(program, operation, *bias, row);
    return true;
}

static bool join_activation(weir__value *layer, plain_operation operation) {
    static const weir_nn_activation activations[PLAIN_SELECT + 1] = {
        [PLAIN_RELU] = WEIR_NN_RELU, [PLAIN_RELU6] = WEIR_NN_RELU6,
        [PLAIN_GELU] = WEIR_NN_GELU, [PLAIN_GELU_TANH] = WEIR_NN_GELU_TANH,
        [PLAIN_SILU] = WEIR_NN_SILU, [PLAIN_SIGMOID] = WEIR_NN_SIGMOID,
        [PLAIN_TANH] = WEIR_NN_TANH};
    if (layer->primitive == WEIR__NORM || layer->as.layer.activation || !activations[operation]) return false;
    layer->as.layer.activation = activations[operation];
    return true;
}

/* `which` is the input of the map that the layer gives. */
static bool join(weir__program *program, weir__value *layer, const weir__value *map, size_t which,
                 bool is_narrow) {
    plain_operation operation = map->as.operation;
    if (map->input_count != 2) return join_activation(layer, operation);
    weir__value *other = map->inputs[1 - which];
    if (operation == PLAIN_ADD)
        return join_bias(program, layer, other) || join_residual(program, layer, other);
    if (operation == PLAIN_MULTIPLY || (operation == PLAIN_DIVIDE && which == 0))
        return join_scale(program, layer, operation, other, is_narrow);
    return false;
}

/* What the value is a reshape of, if nothing else uses that; or NULL. */
static weir__value *used_only_here(weir__value *value) {
    weir__value *source = weir__unshaped(value);
    return value->uses == 1 && source->uses == 1 ? source : NULL;
}

static weir__value *join_to_layer(weir__program *program, weir__value *value, const void *is_narrowed) {
    for (size_t i = 0; value->primitive == WEIR__MAP && i < value->input_count; i++) {
        const weir__value *layer = used_only_here(value->inputs[i]);
        if (!layer || !takes_epilogue(layer)) continue;
        weir__value joined = weir__draft_of(program, layer);
        if (!join(program, &joined, value, i, *(const bool *)is_narrowed || weir__is_half(layer->type)))
            continue;
        program->origin = layer->origin;
        return weir__reshape(program, weir__add_value(program, &joined), value->shape);
    }
    return NULL;
}

/* A sum of terms that a map would compute on the way is left to that map. */
static bool is_stored_anyway(weir__value *term, weir_type type) {
    weir__primitive primitive = weir__source_of(term)->primitive;
    return is_dense(term) && term->type == type && primitive != WEIR__MAP && primitive != WEIR__GATHER;
}

static weir__value *join_sum_to_norm(weir__program *program, weir__value *value, const void *data) {
    (void)data;
    const weir__value *sum =
        value->primitive == WEIR__NORM ? used_only_here(value->inputs[WEIR__LAYER_X]) : NULL;
    if (!sum || !weir__is_map_of(sum, PLAIN_ADD)) return NULL;
    if (!is_stored_anyway(sum->inputs[0], value->type) || !is_stored_anyway(sum->inputs[1], value->type))
        return NULL;
    weir__value joined = weir__draft_of(program, value);
    joined.inputs[WEIR__LAYER_X] = weir__reshape(program, sum->inputs[0], value->shape);
    joined.inputs[WEIR__LAYER_RESIDUAL] = weir__reshape(program, sum->inputs[1], value->shape);
    return weir__add_value(program, &joined);
}

void weir__fuse_epilogues(weir__program *program, bool is_narrowed) {
    for (int round = 0; round < MAX_ROUNDS; round++)
        if (!weir__rewrite(program, join_to_layer, &is_narrowed)) break;
    weir__rewrite(program, join_sum_to_norm, NULL);
}
