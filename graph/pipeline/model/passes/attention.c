/* Finds softmax(scale * q k' + masks) v, wherever the scale was put. */
#include "graph/pipeline/model/passes/masks.h"
#include "graph/pipeline/model/passes/match.h"
#include "graph/pipeline/model/passes/passes.h"
#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/views.h"

#include <math.h>

enum { MAX_HEAD_SIZE = 128, MAX_TERMS = 4 };

/* A score that a mask replaces with the first of these, or less, gets a weight of 0. Adding the second does
 * the same as replacing, since it absorbs any score. */
#define MAX_REPLACING_MASK (-1e9)
#define ABSORBING_MASK (-1e30)

typedef struct {
    weir__value *product;
    double scale;
    weir__value *terms[MAX_TERMS];
    size_t term_count;
} scores;

static int64_t size_from_end(const weir__value *value, uint32_t place) {
    return value->shape.sizes[value->shape.rank - 1 - place];
}

static bool find_scores(weir__program *program, weir__value *value, scores so_far, scores *found);

static bool find_beside_term(weir__program *program, weir__value *rest, weir__value *term, scores so_far,
                             scores *found) {
    if (so_far.term_count == MAX_TERMS) return false;
    so_far.terms[so_far.term_count++] = weir__with_number(program, PLAIN_MULTIPLY, term, so_far.scale);
    return find_scores(program, rest, so_far, found);
}

/* What to add to a score in place of replacing it with this value, or NULL. */
static weir__value *term_for_mask(weir__program *program, weir__value *value) {
    double number;
    if (!weir__is_number(program, value, &number)) return NULL;
    if (value->type == WEIR_F16) return number <= -65504 ? value : NULL;
    return number <= MAX_REPLACING_MASK
               ? weir__filled(program, value->type, value->shape, fmin(number, ABSORBING_MASK))
               : NULL;
}

/* It recurses once for each term. */
static bool find_scores(weir__program *program, weir__value *value, scores so_far, scores *found) {
    value = weir__without_casts(
        program, weir__without_scale(program, weir__without_casts(program, value), &so_far.scale));
    weir__operands of;
    if (weir__match(program, value, PLAIN_ADD, &of))
        return find_beside_term(program, of.x, of.y, so_far, found) ||
               find_beside_term(program, of.y, of.x, so_far, found);
    if (weir__match(program, value, PLAIN_SELECT, &of) && so_far.scale > 0) {
        weir__value *zero = weir__scalar(program, value->type, 0);
        weir__value *if_false = term_for_mask(program, of.z), *if_true = term_for_mask(program, of.y);
        if (if_false)
            return find_beside_term(program, of.y, weir__select(program, of.x, zero, if_false), so_far,
                                    found);
        return if_true &&
               find_beside_term(program, of.z, weir__select(program, of.x, if_true, zero), so_far, found);
    }
    *found = so_far;
    found->product = weir__unshaped(value);
    return found->product->primitive == WEIR__PRODUCT &&
           size_from_end(found->product, 0) == size_from_end(value, 0) &&
           size_from_end(found->product, 1) == size_from_end(value, 1);
}

/* The input of the softmax that gives these weights, or NULL. A NaN may have been set to 0 since, which the
 * kernel does by itself for a query that sees no key. */
static weir__value *before_softmax(weir__program *program, weir__value *weights) {
    weir__operands guard, test;
    double zero;
    weights = weir__without_casts(program, weights);
    if (weir__match(program, weights, PLAIN_SELECT, &guard) &&
        weir__match(program, guard.x, PLAIN_IS_NAN, &test) && weir__are_same(test.x, guard.z) &&
        weir__is_number(program, guard.y, &zero) && zero == 0)
        weights = weir__without_casts(program, guard.z);
    weir__value *softmax = weir__unshaped(weights);
    if (softmax->primitive != WEIR__SOFTMAX || size_from_end(softmax, 0) != size_from_end(weights, 0))
        return NULL;
    return weir__reshape(program, softmax->inputs[WEIR__LAYER_X], weights->shape);
}

/* Some models fold the heads into the batch, which leaves their queries as a view of a view of four axes. */
static int64_t count_heads(weir__value *q) {
    weir__value *unfolded = weir__unshaped(q);
    if (q->shape.rank == 3 && unfolded->primitive == WEIR__VIEW && unfolded->shape.rank == 4 &&
        q->shape.sizes[0] % unfolded->shape.sizes[1] == 0)
        return unfolded->shape.sizes[1];
    return q->shape.rank > 2 ? size_from_end(q, 2) : 1;
}

static weir__value *with_heads(weir__program *program, weir__value *x, int64_t heads) {
    int64_t rows = size_from_end(x, 1), columns = size_from_end(x, 0);
    return weir__reshape(program, x, WEIR__SHAPE(x->count / heads / rows / columns, heads, rows, columns));
}

/* One of each run of `group` heads, if those are all the same; or NULL. */
static weir__value *shared_heads(weir__program *program, weir__value *x, int64_t group) {
    const int64_t *sizes = x->shape.sizes;
    weir__value *grouped =
        weir__reshape(program, x, WEIR__SHAPE(sizes[0], sizes[1] / group, group, sizes[2], sizes[3]));
    return weir__layout_of(grouped).strides[2] == 0 ? weir__pick(program, grouped, 2, 0) : NULL;
}

static void drop_shared_heads(weir__program *program, weir__value **k, weir__value **v) {
    enum { MAX_GROUP = 128 };
    int64_t heads = (*k)->shape.sizes[1];
    for (int64_t group = WEIR__MIN(heads, MAX_GROUP); group > 1; group--) {
        weir__value *keys = heads % group ? NULL : shared_heads(program, *k, group);
        weir__value *values = keys ? shared_heads(program, *v, group) : NULL;
        if (!values) continue;
        *k = keys;
        *v = values;
        return;
    }
}

static void set_masks(weir__program *program, weir__value *attention, const scores *found, bool is_narrow) {
    const weir__value *q = attention->inputs[WEIR__QUERIES];
    weir__masks masks = {.is_narrow = is_narrow};
    for (size_t i = 0; i < found->term_count; i++)
        weir__masks_add(program, &masks, with_heads(program, found->terms[i], q->shape.sizes[1]));
    attention->as.attention.is_causal = masks.is_causal;
    if (masks.key_mask)
        attention->inputs[WEIR__KEY_MASK] =
            weir__pick(program, weir__pick(program, masks.key_mask, 1, 0), 1, 0);
    if (!masks.bias) return;
    weir__value *bias = weir__without_repeats(program, masks.bias);
    weir__shape shape = bias->shape;
    shape.sizes[3] = masks.bias->shape.sizes[3];
    attention->inputs[WEIR__SCORE_BIAS] =
        weir__narrow(program, weir__broadcast(program, bias, shape), q->type);
}

static weir__value *find_attention(weir__program *program, weir__value *value, const void *is_narrowed) {
    if (value->primitive != WEIR__PRODUCT) return NULL;
    weir__value *logits = before_softmax(program, value->inputs[WEIR__LAYER_X]);
    scores found;
    if (!logits || !find_scores(program, logits, (scores){.scale = 1}, &found)) return NULL;
    weir__value *q = weir__without_scale(program, found.product->inputs[WEIR__LAYER_X], &found.scale);
    weir__value *k = weir__without_scale(program, found.product->inputs[WEIR__LAYER_WEIGHT], &found.scale);
    weir__value *v = weir__transpose(program, value->inputs[WEIR__LAYER_WEIGHT]);
    int64_t head_size = size_from_end(q, 0), heads = count_heads(q);
    if (head_size > MAX_HEAD_SIZE || size_from_end(v, 0) != head_size || q->type != v->type) return NULL;
    if (!isnormal((float)found.scale)) return NULL;

    weir__value *inputs[WEIR__ATTENTION_INPUTS] = {
        with_heads(program, q, heads), with_heads(program, k, heads), with_heads(program, v, heads)};
    drop_shared_heads(program, &inputs[WEIR__KEYS], &inputs[WEIR__VALUES]);
    const int64_t *sizes = inputs[WEIR__QUERIES]->shape.sizes;
    WEIR__VALUE(attention, WEIR__ATTENTION, value->type, WEIR__SHAPE(sizes[0], sizes[2], heads, head_size));
    attention.inputs = inputs;
    attention.input_count = WEIR__ATTENTION_INPUTS;
    attention.as.attention.scale = (float)found.scale;
    set_masks(program, &attention, &found, *(const bool *)is_narrowed || weir__is_half(value->type));
    return weir__reshape(program, WEIR__PERMUTE(program, weir__add_value(program, &attention), 0, 2, 1, 3),
                         value->shape);
}

void weir__find_attention(weir__program *program, bool is_narrowed) {
    weir__rewrite(program, find_attention, &is_narrowed);
}
