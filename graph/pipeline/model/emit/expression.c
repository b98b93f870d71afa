#include "graph/pipeline/model/emit/expression.h"

#include "graph/pipeline/model/program/evaluate.h"
#include "graph/pipeline/model/program/fold.h"

typedef struct {
    weir__program *program;
    weir__expression *expression;
    const weir__value *root;
    bool is_unfused;
    /* What the terms so far need, with a leaf for each that has yet to be added. */
    size_t reserved_leaves, reserved_instructions;
    weir__split split; /* the first that would have let a view in */
} builder;

/* A value, and which of its elements the kernel reads. */
typedef struct {
    weir__value *value;
    weir__strided layout;
    bool is_shared; /* with other users, which would each compute it again */
} term;

static bool compose(builder *b, const weir__strided *outer, const weir__strided *inner,
                    weir__strided *result) {
    weir__split split;
    if (weir__compose(outer, inner, result, &split)) return true;
    if (!b->split.inner) b->split = split;
    return false;
}

/* The root goes through even if it has a buffer, which is the one to be written. */
static term through_views(builder *b, term at) {
    while (at.value->primitive == WEIR__VIEW) {
        weir__strided inner = weir__layout_of(at.value);
        if (!compose(b, &at.layout, &inner, &at.layout)) break;
        if (at.value != b->root && at.value->uses > 1) at.is_shared = true;
        at.value = at.value->inputs[0];
    }
    return at;
}

static uint8_t add_leaf(builder *b, weir__leaf leaf) {
    weir__expression *expression = b->expression;
    expression->leaves[expression->leaf_count] = leaf;
    return (uint8_t)expression->leaf_count++;
}

static uint8_t add_stored(builder *b, term at) {
    weir__leaf leaf = {.number_type = at.value->type};
    if (at.value->count > 1 || !weir__is_uniform(b->program, at.value, &leaf.number))
        leaf = (weir__leaf){.value = at.value, .layout = at.layout};
    return add_leaf(b, leaf);
}

static uint8_t add_lookup(builder *b, term at) {
    const weir__value *gather = at.value;
    weir__strided of_table = weir__gather_layout(gather);
    weir__leaf leaf = {.value = gather->inputs[0], .gather = gather};
    if (!compose(b, &at.layout, &of_table, &leaf.layout)) return add_stored(b, at);
    term indices = through_views(b, (term){.value = gather->inputs[1], .layout = at.layout});
    leaf.indices = indices.value;
    leaf.index_layout = indices.layout;
    return add_leaf(b, leaf);
}

/* A cast of something stored costs less to repeat than to store. */
static bool is_cheap(weir__value *value) {
    if (value->primitive != WEIR__MAP || !plain_is_cast(value->as.operation)) return false;
    weir__primitive from = weir__source_of(value->inputs[0])->primitive;
    return from != WEIR__MAP && from != WEIR__GATHER;
}

static bool should_compute(const builder *b, term at) {
    /* Up to this size, a launch costs more than computing an element many times. */
    enum { MAX_RECOMPUTED_ELEMENTS = 1 << 18 };
    if (at.value == b->root) return true;
    if (at.value->is_constant || at.value->buffer || b->is_unfused) return false;
    if (is_cheap(at.value)) return true;
    if (at.is_shared || at.value->uses > 1) return false;
    int64_t count = weir__shape_count(&at.layout.shape);
    return count <= at.value->count || count <= MAX_RECOMPUTED_ELEMENTS;
}

/* Returns the register that holds the term. It recurses once for each instruction. */
static uint8_t add_term(builder *b, term at) {
    at = through_views(b, at);
    const weir__value *value = at.value;
    if (value->primitive == WEIR__GATHER && should_compute(b, at)) return add_lookup(b, at);
    if (value->primitive != WEIR__MAP || !should_compute(b, at)) return add_stored(b, at);
    bool is_square = value->input_count == 2 && value->inputs[0] == value->inputs[1];
    size_t operands = is_square ? 1 : value->input_count;
    if (b->reserved_leaves + operands - 1 > PLAIN_MAX_OPERANDS ||
        b->reserved_instructions == PLAIN_MAX_INSTRUCTIONS)
        return add_stored(b, at);
    b->reserved_leaves += operands - 1;
    b->reserved_instructions++;

    uint8_t registers[3] = {0};
    for (size_t i = 0; i < operands; i++)
        registers[i] = add_term(b, (term){.value = value->inputs[i], .layout = at.layout});
    for (size_t i = operands; i < 3; i++) registers[i] = registers[0];
    b->expression->instructions[b->expression->instruction_count++] = (plain_instruction){
        {value->as.operation, value->inputs[0]->type, value->type, registers[0], registers[1], registers[2]}};
    return registers[0];
}

static weir__shape without_ones(const weir__shape *shape) {
    weir__shape rest = {0};
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        if (shape->sizes[axis] != 1) rest.sizes[rest.rank++] = shape->sizes[axis];
    return rest;
}

void weir__expression_of(weir__program *program, weir__value *value, bool is_unfused,
                         weir__expression *expression) {
    weir__shape shape = without_ones(&value->shape);
    for (;;) {
        expression->shape = shape;
        expression->leaf_count = expression->instruction_count = 0;
        builder b = {program, expression, value, is_unfused, .reserved_leaves = 1};
        add_term(&b, (term){.value = value, .layout = weir__dense(&shape)});
        if (!b.split.inner || shape.rank == WEIR_MAX_RANK) return;
        int64_t *sizes = shape.sizes + b.split.axis;
        memmove(sizes + 1, sizes, (shape.rank++ - b.split.axis) * sizeof *sizes);
        sizes[0] /= b.split.inner;
        sizes[1] = b.split.inner;
    }
}
