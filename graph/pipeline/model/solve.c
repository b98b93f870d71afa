/* From the shapes of inputs to the sizes of dimensions. */
#include "graph/pipeline/model/solve.h"

#include "core/base/shape_text.h"
#include "graph/pipeline/model/dimensions.h"
#include "graph/pipeline/model/shape.h"

#include <inttypes.h>

typedef struct {
    const weir__model *model;
    const weir__model_tensor *declared;
    const weir_tensor *given;
    size_t input_count;
    weir__reporter reporter;
    size_t sizes[WEIR__MAX_DIMENSIONS];
    const weir__model_tensor *source[WEIR__MAX_DIMENSIONS]; /* the input that gave each size; NULL so far */
} solver;

static bool refuse_shape(const solver *s, size_t input, const weir__reporter *reporter) {
    const weir__model_tensor *tensor = &s->declared[input];
    weir__shape_text expected = {"[]"};
    for (const weir__size *axis = tensor->axes; axis < tensor->axes + tensor->rank; axis++) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" PRId64, axis->constant);
        weir__shape_text_add(&expected, axis->term_count ? axis->text : digits);
    }
    const weir_tensor *given = &s->given[input];
    return weir__model_fail(reporter, tensor->location, WEIR_ERR_INVALID, "expected the shape %s, found %s",
                            expected.text,
                            weir__format_shape(given->shape, WEIR__MIN(given->rank, WEIR_MAX_RANK)).text);
}

static bool take_size(solver *s, const weir__model_tensor *tensor, size_t dimension, size_t size) {
    const char *name = s->model->dimensions[dimension].name;
    size_t min = weir__model_min_size(s->model), max = weir__model_max_size(s->model, dimension);
    if (size < min || size > max)
        return weir__model_fail(&s->reporter, tensor->location, WEIR_ERR_INVALID,
                                "expected %s from %zu to %zu, found %zu", name, min, max, size);
    if (s->source[dimension] && size != s->sizes[dimension])
        return weir__model_fail(&s->reporter, tensor->location, WEIR_ERR_INVALID,
                                "expected %s to be %zu, as in \"%s\", found %zu", name, s->sizes[dimension],
                                s->source[dimension]->name, size);
    s->sizes[dimension] = size;
    if (!s->source[dimension]) s->source[dimension] = tensor;
    return true;
}

static bool take_named_axes(solver *s, size_t input) {
    const weir__model_tensor *tensor = &s->declared[input];
    if (s->given[input].rank != tensor->rank) return refuse_shape(s, input, &s->reporter);
    for (uint32_t axis = 0; axis < tensor->rank; axis++) {
        size_t dimension;
        if (!weir__size_is_dimension(&tensor->axes[axis], &dimension)) continue;
        if (!take_size(s, tensor, dimension, s->given[input].shape[axis])) return false;
    }
    return true;
}

/* How many dimensions of the expression have no size yet. It sets `last` to one of them. */
static size_t count_unknowns(const solver *s, const weir__size *axis, size_t *last) {
    size_t count = 0;
    for (size_t dimension = 0; dimension < s->model->dimension_count; dimension++) {
        if (s->source[dimension] || !weir__size_uses(axis, dimension)) continue;
        *last = dimension;
        count++;
    }
    return count;
}

/* A value that is out of range still shows which way to search, and a mistake is found at the end. */
static int64_t value_at(solver *s, const weir__size *axis, size_t dimension, size_t size) {
    int64_t value;
    s->sizes[dimension] = size;
    weir__size_evaluate(axis, s->sizes, &value, NULL);
    return value;
}

/* The least size at which an axis that only grows, or only shrinks, reaches `wanted`. */
static size_t search(solver *s, const weir__size *axis, size_t dimension, int64_t wanted) {
    size_t low = weir__model_min_size(s->model), high = weir__model_max_size(s->model, dimension);
    int64_t first = value_at(s, axis, dimension, low), last = value_at(s, axis, dimension, high);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int64_t value = value_at(s, axis, dimension, middle);
        if (first <= last ? value >= wanted : value <= wanted)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Solves each expression that has one unknown. Returns whether there was any. */
static bool solve_expressions(solver *s) {
    bool solved_one = false;
    for (size_t input = 0; input < s->input_count; input++) {
        const weir__model_tensor *tensor = &s->declared[input];
        for (uint32_t axis = 0; axis < tensor->rank; axis++) {
            size_t unknown;
            if (count_unknowns(s, &tensor->axes[axis], &unknown) != 1) continue;
            s->sizes[unknown] = search(s, &tensor->axes[axis], unknown, (int64_t)s->given[input].shape[axis]);
            s->source[unknown] = tensor;
            solved_one = true;
        }
    }
    return solved_one;
}

static bool check_input(const solver *s, size_t input) {
    const weir__model_tensor *tensor = &s->declared[input];
    for (const weir__size *axis = tensor->axes; axis < tensor->axes + tensor->rank; axis++) {
        size_t unknown;
        if (count_unknowns(s, axis, &unknown) > 0)
            return weir__model_fail(
                &s->reporter, axis->location, WEIR_ERR_INVALID,
                "the inputs' shapes do not tell the size of %s, since \"%.100s\" has several "
                "dimensions that no other axis gives",
                s->model->dimensions[unknown].name, axis->text);
    }
    weir__reporter at_sizes = weir__model_reporter(s->model, s->sizes, s->reporter.error);
    weir_tensor expected;
    if (!weir__model_shape(s->model, tensor, &at_sizes, &expected)) return false;
    if (!weir__same_shape(&expected, &s->given[input])) return refuse_shape(s, input, &at_sizes);
    return true;
}

bool weir__model_solve_sizes(const weir__model *model, const weir_tensor *inputs, size_t *sizes,
                             weir_error *error) {
    solver s = {.model = model,
                .declared = weir__model_section(model, WEIR__INPUTS),
                .given = inputs,
                .input_count = weir__model_section_count(model, WEIR__INPUTS),
                .reporter = weir__model_reporter(model, NULL, error)};
    for (size_t i = 0; i < model->dimension_count; i++) s.sizes[i] = model->dimensions[i].max;
    if (model->has_batch) s.sizes[0] = 1;

    for (size_t input = 0; input < s.input_count; input++)
        if (!take_named_axes(&s, input)) return false;
    while (solve_expressions(&s)) continue;
    for (size_t input = 0; input < s.input_count; input++)
        if (!check_input(&s, input)) return false;
    for (size_t i = 0; i < model->dimension_count; i++) sizes[i] = s.sizes[i];
    return true;
}
