#include "graph/pipeline/model/passes/masks.h"

#include "graph/pipeline/model/passes/match.h"
#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/views.h"

#include <math.h>

enum { BATCH, HEADS, QUERIES, KEYS, MAX_DEPTH = 3 };

/* One side of a comparison that varies only with the query or only with the key. */
typedef struct {
    const double *numbers;
    int64_t count;
    bool is_of_keys;
} side;

static bool read_side(weir__program *program, weir__value *x, side *found) {
    x = weir__without_repeats(program, x);
    *found = (side){.count = x->count, .is_of_keys = x->shape.sizes[QUERIES] == 1};
    if (x->shape.sizes[found->is_of_keys ? KEYS : QUERIES] != x->count) return false;
    found->numbers = weir__fold_reals(program, x);
    for (int64_t i = 1; found->is_of_keys && i < x->count; i++)
        if (!(found->numbers[i - 1] <= found->numbers[i])) return false;
    return true;
}

/* A comparison of the queries' places with the keys', which rise. So each query's row changes at most once.
 */
typedef struct {
    side left, right;
    bool allows_equal, is_negated;
} comparison;

static bool read_comparison(weir__program *program, weir__value *condition, comparison *found) {
    weir__operands of;
    found->is_negated = weir__match(program, condition, PLAIN_NOT, &of);
    if (found->is_negated) condition = of.x;
    found->allows_equal = weir__match(program, condition, PLAIN_LESS_EQUAL, &of);
    if (!found->allows_equal && !weir__match(program, condition, PLAIN_LESS, &of)) return false;
    return read_side(program, of.x, &found->left) && read_side(program, of.y, &found->right) &&
           found->left.is_of_keys != found->right.is_of_keys;
}

static double number_of(const side *of, int64_t query, int64_t key) {
    return of->numbers[(of->is_of_keys ? key : query) % of->count];
}

static bool holds(const comparison *test, int64_t query, int64_t key) {
    double left = number_of(&test->left, query, key), right = number_of(&test->right, query, key);
    return (test->allows_equal ? left <= right : left < right) != test->is_negated;
}

/* It looks only at the ends of each row, and at both sides of its diagonal. */
static bool compares_causally(const comparison *test, int64_t queries, int64_t keys) {
    for (int64_t query = 0; query < queries; query++) {
        int64_t last_seen = query + keys - queries;
        const int64_t probes[] = {0, last_seen, last_seen + 1, keys - 1};
        for (size_t i = 0; i < WEIR__LENGTH(probes); i++)
            if (probes[i] >= 0 && probes[i] < keys &&
                holds(test, query, probes[i]) != (probes[i] <= last_seen))
                return false;
    }
    return true;
}

typedef enum { IRREGULAR, CAUSAL, ALL_SEEN } pattern;

static pattern pattern_of(weir__program *program, weir__value *is_seen) {
    weir__strided layout = weir__layout_of(is_seen);
    int64_t queries = layout.shape.sizes[QUERIES], keys = layout.shape.sizes[KEYS];
    if (!is_seen->is_constant || layout.strides[BATCH] || layout.strides[HEADS]) return IRREGULAR;
    comparison test;
    if (read_comparison(program, is_seen, &test) && compares_causally(&test, queries, keys)) return CAUSAL;

    weir__value *distinct = weir__without_repeats(program, is_seen);
    const bool *seen = weir__fold(program, distinct);
    if (!memchr(seen, false, (size_t)distinct->count)) return ALL_SEEN;
    if (distinct->count != queries * keys) return IRREGULAR;
    for (int64_t query = 0; query < queries; query++)
        for (int64_t key = 0; key < keys; key++)
            if (seen[query * keys + key] != (key <= query + keys - queries)) return IRREGULAR;
    return CAUSAL;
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
    pattern found = pattern_of(program, is_seen);
    masks->is_causal |= found == CAUSAL;
    if (found != IRREGULAR) return NULL;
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
