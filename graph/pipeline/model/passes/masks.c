#include "graph/pipeline/model/passes/masks.h"

#include "graph/pipeline/model/passes/match.h"
#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/views.h"

#include <math.h>

enum { BATCH, HEADS, QUERIES, KEYS, MAX_DEPTH = 3 };

static bool is_causal(weir__program *program, weir__value *is_seen) {
    weir__strided layout = weir__layout_of(is_seen);
    int64_t queries = layout.shape.sizes[QUERIES], keys = layout.shape.sizes[KEYS];
    if (!is_seen->is_constant || layout.strides[BATCH] || layout.strides[HEADS]) return false;
    const bool *seen = weir__fold(program, weir__pick(program, weir__pick(program, is_seen, 0, 0), 0, 0));
    for (int64_t query = 0; query < queries; query++)
        for (int64_t key = 0; key < keys; key++)
            if (seen[query * keys + key] != (key <= query + keys - queries)) return false;
    return true;
}

/* Either may be NULL, for true. */
static weir__value *both(weir__program *program, weir__value *a, weir__value *b) {
    if (!a || !b) return a ? a : b;
    return weir__binary(program, PLAIN_AND, a, b);
}

/* Takes the parts of the condition that need no bias, and returns the rest or NULL. It recurses up to
 * MAX_DEPTH deep. */
static weir__value *take_condition(weir__program *program, weir__masks *masks, weir__value *is_seen,
                                   int depth) {
    weir__strided layout = weir__layout_of(is_seen);
    weir__operands of;
    if (is_causal(program, is_seen)) {
        masks->is_causal = true;
        return NULL;
    }
    if (!layout.strides[HEADS] && !layout.strides[QUERIES]) {
        masks->key_mask = both(program, masks->key_mask, is_seen);
        return NULL;
    }
    if (depth == MAX_DEPTH || !weir__match(program, is_seen, PLAIN_AND, &of)) return is_seen;
    weir__value *first = take_condition(program, masks, of.x, depth + 1);
    return both(program, first, take_condition(program, masks, of.y, depth + 1));
}

static bool hides(weir__program *program, const weir__masks *masks, weir__value *term) {
    const double least_f16 = -65504;
    double number;
    return weir__is_number(program, term, &number) && number <= (masks->is_narrow ? least_f16 : -INFINITY);
}

static bool is_zero(weir__program *program, weir__value *term) {
    double number;
    return weir__is_number(program, term, &number) && number == 0;
}

/* What is left of the term for the bias, or NULL. */
static weir__value *take_mask(weir__program *program, weir__masks *masks, weir__value *term) {
    weir__operands of;
    if (!weir__match(program, weir__without_casts(program, term), PLAIN_SELECT, &of)) return term;
    if (is_zero(program, of.z) && hides(program, masks, of.y))
        of = (weir__operands){weir__unary(program, PLAIN_NOT, of.x), of.z, of.y};
    if (!is_zero(program, of.y) || !hides(program, masks, of.z)) return term;
    weir__value *rest = take_condition(program, masks, of.x, 0);
    return rest ? weir__cast(program, weir__select(program, rest, of.y, of.z), term->type) : NULL;
}

void weir__masks_add(weir__program *program, weir__masks *masks, weir__value *term) {
    term = take_mask(program, masks, term);
    if (!term) return;
    if (masks->bias)
        term = weir__binary(program, PLAIN_ADD, masks->bias, weir__cast(program, term, masks->bias->type));
    masks->bias = term;
}
