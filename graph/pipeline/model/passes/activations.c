/* Finds GELU and SiLU. Each is x times a gate, which is a function of a polynomial of x. Matching that
 * polynomial by its coefficients covers the many orders in which models write it. */
#include "graph/pipeline/model/passes/match.h"
#include "graph/pipeline/model/passes/passes.h"
#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/maps.h"

#include <math.h>

enum { TERMS = 4, MAX_DEPTH = 6 };

typedef struct {
    double of_power[TERMS];
} polynomial;

static bool multiply(const polynomial *a, const polynomial *b, polynomial *product) {
    *product = (polynomial){0};
    for (int i = 0; i < TERMS; i++) {
        for (int j = 0; j < TERMS; j++) {
            double term = a->of_power[i] * b->of_power[j];
            if (i + j < TERMS)
                product->of_power[i + j] += term;
            else if (term != 0)
                return false;
        }
    }
    return true;
}

/* It recurses up to MAX_DEPTH deep. */
static bool as_polynomial(weir__program *program, weir__value *value, weir__value *x, int depth,
                          polynomial *found) {
    double scale = 1;
    polynomial a, b;
    weir__operands of;
    *found = (polynomial){0};
    if (!weir__are_same(value, x)) value = weir__without_scale(program, value, &scale);
    if (weir__are_same(value, x)) {
        found->of_power[1] = 1;
    } else if (!weir__is_number(program, value, &found->of_power[0])) {
        bool is_sum = weir__match(program, value, PLAIN_ADD, &of);
        if (depth == MAX_DEPTH || (!is_sum && !weir__match(program, value, PLAIN_MULTIPLY, &of)))
            return false;
        if (!as_polynomial(program, of.x, x, depth + 1, &a) ||
            !as_polynomial(program, of.y, x, depth + 1, &b))
            return false;
        if (!is_sum && !multiply(&a, &b, found)) return false;
        for (int i = 0; is_sum && i < TERMS; i++) found->of_power[i] = a.of_power[i] + b.of_power[i];
    }
    for (int i = 0; i < TERMS; i++) found->of_power[i] *= scale;
    return true;
}

/* scale * x * (offset + function(polynomial)) */
static const struct {
    plain_operation activation, function;
    double scale, offset;
    polynomial inner;
} forms[] = {
    {PLAIN_GELU, PLAIN_ERF, 0.5, 1, {{0, M_SQRT1_2}}},
    {PLAIN_GELU_TANH, PLAIN_TANH, 0.5, 1, {{0, 0.7978845608, 0, 0.7978845608 * 0.044715}}},
    {PLAIN_SILU, PLAIN_SIGMOID, 1, 0, {{0, 1}}},
};

/* A file of 16-bit numbers has its constants rounded. */
static bool is_close(const polynomial *found, const polynomial *wanted, weir_type type) {
    double tolerance = weir__is_half(type) ? 1e-2 : 2e-5;
    for (int i = 0; i < TERMS; i++)
        if (!(fabs(found->of_power[i] - wanted->of_power[i]) <= tolerance * wanted->of_power[i]))
            return false;
    return true;
}

static weir__value *match_gated(weir__program *program, weir__value *x, weir__value *gate, double scale) {
    weir__operands of;
    double offset = 0;
    gate = weir__without_scale(program, gate, &scale);
    if (weir__match(program, gate, PLAIN_ADD, &of) && weir__is_number(program, of.y, &offset)) gate = of.x;
    for (size_t i = 0; i < WEIR__LENGTH(forms); i++) {
        if (offset != forms[i].offset || !weir__match(program, gate, forms[i].function, &of)) continue;
        if (scale != forms[i].scale) x = weir__without_scale(program, x, &scale);
        polynomial inner;
        if (scale == forms[i].scale && as_polynomial(program, of.x, x, 0, &inner) &&
            is_close(&inner, &forms[i].inner, x->type))
            return weir__unary(program, forms[i].activation, x);
    }
    return NULL;
}

static weir__value *find_activation(weir__program *program, weir__value *value, const void *data) {
    (void)data;
    if (value->primitive != WEIR__MAP || !weir__is_real(value->type)) return NULL;
    double scale = 1;
    weir__operands of;
    if (!weir__match(program, weir__without_scale(program, value, &scale), PLAIN_MULTIPLY, &of)) return NULL;
    weir__value *found = match_gated(program, of.x, of.y, scale);
    return found ? found : match_gated(program, of.y, of.x, scale);
}

void weir__find_activations(weir__program *program) {
    weir__rewrite(program, find_activation, NULL);
}
