/* Finds layer norms and RMS norms that are written as means, and drops casts to f32 around a norm or a
 * softmax, which compute in f32 anyway. */
#include "graph/pipeline/model/passes/match.h"
#include "graph/pipeline/model/passes/passes.h"
#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/layers.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/views.h"

/* If the value gives each element the mean of its row in some matrix, this is that matrix. Otherwise NULL. */
static weir__value *averaged_rows(weir__program *program, weir__value *value) {
    weir__value *mean = weir__source_of(value);
    if (mean->primitive != WEIR__REDUCE || !mean->as.reduce.is_mean || mean->shape.sizes[2] != 1) return NULL;
    weir__value *lines = mean->inputs[0];
    if (lines->count != value->count) return NULL;
    weir__value *column = weir__repeated_column(program, value, lines->shape.sizes[1]);
    return column && weir__unshaped(column) == mean ? weir__pick(program, lines, 2, 0) : NULL;
}

/* x / y, also as x times the reciprocal of y. */
static bool match_quotient(weir__program *program, weir__value *value, weir__operands *found) {
    weir__operands factors, inverse;
    double one;
    if (weir__match(program, value, PLAIN_DIVIDE, found)) return true;
    if (!weir__match(program, value, PLAIN_MULTIPLY, &factors)) return false;
    if (!weir__match(program, factors.y, PLAIN_DIVIDE, &inverse)) {
        factors = (weir__operands){.x = factors.y, .y = factors.x};
        if (!weir__match(program, factors.y, PLAIN_DIVIDE, &inverse)) return false;
    }
    *found = (weir__operands){.x = factors.x, .y = inverse.y};
    return weir__is_number(program, inverse.x, &one) && one == 1;
}

/* x / sqrt(mean(x * x) + epsilon), where x may be y - mean(y). */
static weir__value *find_norm(weir__program *program, weir__value *value, const void *data) {
    (void)data;
    weir__operands quotient, root, sum, square, difference;
    double epsilon;
    if (value->primitive != WEIR__MAP || !match_quotient(program, value, &quotient)) return NULL;
    if (!weir__match(program, quotient.y, PLAIN_SQRT, &root) ||
        !weir__match(program, root.x, PLAIN_ADD, &sum))
        return NULL;
    weir__value *squares = averaged_rows(program, sum.x), *x = quotient.x;
    if (!squares || !weir__is_number(program, sum.y, &epsilon) || !(epsilon >= 0)) return NULL;
    if (!weir__match(program, squares, PLAIN_MULTIPLY, &square) || square.x != square.y) return NULL;
    if (!weir__are_same(weir__without_casts(program, square.x), weir__without_casts(program, x))) return NULL;

    weir__value *rows =
        weir__match(program, x, PLAIN_SUBTRACT, &difference) ? averaged_rows(program, difference.y) : NULL;
    bool subtracts_mean =
        rows && weir__shape_equals(&rows->shape, &squares->shape) && weir__are_same(rows, difference.x);
    if (!subtracts_mean) rows = weir__reshape(program, x, squares->shape);
    return weir__reshape(program, weir__normalise(program, rows, 1, (float)epsilon, subtracts_mean),
                         value->shape);
}

static weir__value *drop_casts(weir__program *program, weir__value *value, const void *data) {
    (void)data;
    if (!weir__is_map_of(value, PLAIN_CAST) || !weir__is_half(value->type)) return NULL;
    weir__value *layer = weir__unshaped(value->inputs[0]);
    weir__operands widened;
    if (layer->primitive != WEIR__NORM && layer->primitive != WEIR__SOFTMAX) return NULL;
    if (!weir__match(program, layer->inputs[WEIR__LAYER_X], PLAIN_CAST, &widened) ||
        widened.x->type != value->type)
        return NULL;
    weir__value narrow = weir__draft_of(program, layer);
    narrow.type = value->type;
    narrow.inputs[WEIR__LAYER_X] = widened.x;
    return weir__reshape(program, weir__add_value(program, &narrow), value->shape);
}

void weir__find_norms(weir__program *program) {
    weir__rewrite(program, find_norm, NULL);
    weir__rewrite(program, drop_casts, NULL);
}
