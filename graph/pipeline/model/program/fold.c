#include "graph/pipeline/model/program/fold.h"

#include "graph/pipeline/model/plain/numbers.h"
#include "graph/pipeline/model/program/evaluate.h"

#include <inttypes.h>

/* A mask of every query and key can be far larger than anything that the model stores. */
enum { MAX_UNIFORM_REALS = 16, MAX_UNIFORM_TRUTHS = 1 << 16 };

static void charge(weir__program *program, int64_t count, size_t size) {
    uint64_t bytes = (uint64_t)count * size;
    if (bytes > program->fold_budget)
        weir__program_fail(
            program, WEIR_ERR_LIMIT,
            "a constant of %" PRId64 " elements takes the model past the limit on folded bytes", count);
    program->fold_budget -= bytes;
}

void *weir__take_folded(weir__program *program, int64_t count, size_t size) {
    charge(program, weir__check_stored(program, count), size);
    void *memory = weir__arena_take(&program->folded, (size_t)count * size);
    if (!memory) weir__program_no_memory(program);
    return memory;
}

void weir__forget_folds(weir__program *program) {
    weir__arena_free(&program->folded);
    program->fold_round++;
}

static bool is_folded(const weir__program *program, const weir__value *value) {
    return value->primitive == WEIR__LITERAL || (value->elements && value->fold_round == program->fold_round);
}

static const void *elements_of_weight(weir__program *program, weir__weight *weight) {
    weir_error cause = {0};
    if (!weight->data && program->restore_weights(program->restore_data, &cause))
        weir__program_propagate(program, &cause);
    if (program->is_laying_out)
        weight->is_laid_out = true;
    else
        weight->is_needed = true;
    return weight->data;
}

/* Other sizes may take other parts of it. */
static void keep_weight_if_cut(const weir__value *value) {
    const weir__value *whole = value->primitive == WEIR__VIEW ? value->inputs[0] : value;
    if (whole->primitive == WEIR__WEIGHT && value->count < whole->count) whole->as.weight->is_needed = true;
}

/* A map reads through views, so that a broadcast is never spelled out. */
static weir__value *needed_input(const weir__value *value, size_t index) {
    return value->primitive == WEIR__MAP ? weir__source_of(value->inputs[index]) : value->inputs[index];
}

static const void *fold_one(weir__program *program, weir__value *value) {
    if (value->primitive == WEIR__WEIGHT) return elements_of_weight(program, value->as.weight);
    keep_weight_if_cut(value);
    for (size_t i = 0; i < value->input_count; i++) keep_weight_if_cut(value->inputs[i]);
    size_t size = weir_type_size(value->type);
    weir__strided layout = weir__layout_of(value);
    if (value->primitive == WEIR__VIEW && weir__is_dense(&layout))
        return (const char *)value->inputs[0]->elements + (size_t)layout.offset * size;
    const char *origin = program->origin;
    program->origin = value->origin;
    if (value->primitive == WEIR__REDUCE) charge(program, value->inputs[0]->count, size);
    void *elements = weir__take_folded(program, value->count, size);
    weir__evaluate(program, value, elements);
    program->origin = origin;
    return elements;
}

/* A chain of constants may be as long as the model, so this does not recurse. */
const void *weir__fold(weir__program *program, weir__value *value) {
    weir__values *stack = &program->fold_stack;
    weir__values_add(program, stack, value);
    while (stack->count) {
        size_t depth = stack->count;
        weir__value *top = stack->items[depth - 1];
        if (is_folded(program, top)) {
            stack->count--;
            continue;
        }
        for (size_t i = 0; i < top->input_count; i++)
            if (!is_folded(program, needed_input(top, i)))
                weir__values_add(program, stack, needed_input(top, i));
        if (stack->count > depth) continue;
        top->elements = fold_one(program, top);
        top->fold_round = program->fold_round;
    }
    return value->elements;
}

static const void *fold_as(weir__program *program, weir__value *value, plain_type type) {
    const void *elements = weir__fold(program, value);
    plain_type from = (plain_type)value->type;
    if (from == type) return elements;
    void *converted = weir__take_folded(program, value->count, sizeof(plain_number));
    for (int64_t i = 0; i < value->count; i++)
        plain_store(type, converted, i, plain_cast(from, type, plain_load(from, elements, i)));
    return converted;
}

const int64_t *weir__fold_integers(weir__program *program, weir__value *value) {
    return fold_as(program, value, PLAIN_I64);
}

const double *weir__fold_reals(weir__program *program, weir__value *value) {
    return fold_as(program, value, PLAIN_F64);
}

bool weir__is_uniform(weir__program *program, weir__value *value, plain_number *number) {
    while (value->primitive == WEIR__VIEW) value = value->inputs[0];
    if (!value->is_constant || !value->count) return false;
    if (value->count > (value->type == WEIR_BOOL ? MAX_UNIFORM_TRUTHS : MAX_UNIFORM_REALS)) return false;
    const void *elements = weir__fold(program, value);
    *number = plain_load((plain_type)value->type, elements, 0);
    for (int64_t i = 1; i < value->count; i++)
        if (plain_load((plain_type)value->type, elements, i).integer != number->integer) return false;
    return true;
}

bool weir__is_number(weir__program *program, weir__value *value, double *number) {
    plain_number uniform;
    if (!weir__is_uniform(program, value, &uniform)) return false;
    *number = plain_to_real((plain_type)value->type, uniform);
    return true;
}
