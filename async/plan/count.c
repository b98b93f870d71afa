#include "async/plan/count.h"

#include "core/base/scalar.h"

typedef struct {
    weir__count count;
    const weir__values *values;
} evaluation;

static bool get_argument(const void *data, int64_t index, int64_t *value) {
    const evaluation *of = data;
    return weir__scalar_value(weir__argument(of->count.args, of->count.slots, of->values, (size_t)index),
                              value);
}

weir__access weir__counted_part(const weir__access *access, weir__count count, const weir__values *values) {
    weir__access part = *access;
    if (!count.param) return part;
    int64_t elements;
    const weir__term *failed;
    if (weir__expression_evaluate(count.param->terms, count.param->term_count, get_argument,
                                  &(evaluation){count, values}, &elements, &failed) != WEIR__EVALUATED)
        return part;
    size_t size = weir__element_size(count.param);
    if ((uint64_t)elements <= weir__access_bytes(access) / size)
        part.range.end = part.range.begin + (uint64_t)elements * size;
    return part;
}

static const weir__resource *open_slot(weir__count count, const weir__term *term) {
    return term->kind == WEIR__TERM_VARIABLE && count.slots ? count.slots[term->value].open : NULL;
}

bool weir__count_varies(weir__count count) {
    for (size_t i = 0; count.param && i < count.param->term_count; i++)
        if (open_slot(count, &count.param->terms[i])) return true;
    return false;
}

/* The value of a number or a variable, which for an open slot is its default. False for an operator. */
static bool operand_value(weir__count count, const weir__term *term, int64_t *value) {
    *value = term->value;
    if (term->kind != WEIR__TERM_VARIABLE) return term->kind == WEIR__TERM_NUMBER;
    return get_argument(&(evaluation){count, NULL}, term->value, value);
}

static bool terms_match(weir__count a, weir__count b, size_t index) {
    const weir__term *x = &a.param->terms[index], *y = &b.param->terms[index];
    int64_t x_value, y_value;
    if (operand_value(a, x, &x_value) && operand_value(b, y, &y_value))
        return x_value == y_value && open_slot(a, x) == open_slot(b, y);
    return x->kind == y->kind && x->kind != WEIR__TERM_VARIABLE;
}

bool weir__counts_match(weir__count a, weir__count b) {
    if (!a.param || !b.param || a.param->term_count != b.param->term_count) return false;
    for (size_t i = 0; i < a.param->term_count; i++)
        if (!terms_match(a, b, i)) return false;
    return weir__element_size(a.param) == weir__element_size(b.param);
}
