/* Einsum, as products of two operands at a time. An axis has a label: a letter, or a place in the ellipsis.
 */
#include "graph/pipeline/model/operators/families.h"
#include "graph/pipeline/model/program/layers.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/views.h"

/* Labels come in the order that an implicit result has: the ellipsis, capitals, and then small letters. */
enum { FIRST_CAPITAL = WEIR_MAX_RANK, FIRST_SMALL = FIRST_CAPITAL + 26, LABELS = FIRST_SMALL + 26 };

typedef uint64_t label_set;

typedef struct {
    uint32_t count;
    uint8_t items[WEIR_MAX_RANK];
} label_list;

typedef struct {
    weir__value *value;
    label_list labels;
} operand;

static label_set only(uint32_t label) {
    return (label_set)1 << label;
}

static label_set set_of(label_list list) {
    label_set set = 0;
    for (uint32_t i = 0; i < list.count; i++) set |= only(list.items[i]);
    return set;
}

static void append(weir__program *program, label_list *list, uint32_t label) {
    if (list->count == WEIR_MAX_RANK)
        weir__program_fail(program, WEIR_ERR_LIMIT, "a tensor is past the limit of %d axes", WEIR_MAX_RANK);
    list->items[list->count++] = (uint8_t)label;
}

static label_list followed_by(weir__program *program, label_list list, label_set more) {
    for (uint32_t label = 0; label < LABELS; label++)
        if (more & only(label)) append(program, &list, label);
    return list;
}

/* The list's count if it is not there. */
static uint32_t axis_with(label_list list, uint32_t label) {
    uint32_t axis = 0;
    while (axis < list.count && list.items[axis] != label) axis++;
    return axis;
}

static _Noreturn void refuse_equation(weir__program *program) {
    weir__refuse(program, "its equation does not suit its inputs");
}

/* Reads one term, whose ellipsis, if it has one, stands for these labels. */
static label_list read_term(weir__program *program, const char **text, label_set ellipsis) {
    label_list list = {0};
    for (const char *at = *text;; at++) {
        if (*at >= 'a' && *at <= 'z') {
            append(program, &list, FIRST_SMALL + (uint32_t)(*at - 'a'));
        } else if (*at >= 'A' && *at <= 'Z') {
            append(program, &list, FIRST_CAPITAL + (uint32_t)(*at - 'A'));
        } else if (strncmp(at, "...", 3) == 0) {
            list = followed_by(program, list, ellipsis);
            at += 2;
        } else if (*at != ' ') {
            *text = at;
            return list;
        }
    }
}

static label_list read_input_term(weir__program *program, const char **text, uint32_t rank) {
    const char *again = *text;
    uint32_t letters = read_term(program, &again, 0).count;
    if (letters > rank) refuse_equation(program);
    label_list list = read_term(program, text, only(FIRST_CAPITAL) - only(FIRST_CAPITAL - (rank - letters)));
    if (list.count != rank) refuse_equation(program);
    return list;
}

/* A view with these labels. A label that x has twice takes the diagonal, and one that it lacks has a size
 * of 1. Each label that is left out has a size of 1. */
static weir__value *arranged(weir__program *program, operand x, label_list labels) {
    weir__strided dense = weir__dense(&x.value->shape), layout = {.shape.rank = labels.count};
    for (uint32_t to = 0; to < labels.count; to++) {
        uint32_t first = axis_with(x.labels, labels.items[to]);
        layout.shape.sizes[to] = first < x.labels.count ? dense.shape.sizes[first] : 1;
        for (uint32_t from = first; from < x.labels.count; from++) {
            if (x.labels.items[from] != labels.items[to]) continue;
            if (dense.shape.sizes[from] != layout.shape.sizes[to]) refuse_equation(program);
            layout.strides[to] += dense.strides[from];
        }
    }
    return weir__view(program, x.value, &layout);
}

/* Takes diagonals, and sums over the labels that are not kept. */
static operand keeping(weir__program *program, operand x, label_set kept) {
    label_set own = set_of(x.labels);
    label_list left = followed_by(program, (label_list){0}, own & kept),
               all = followed_by(program, left, own & ~kept);
    weir__value *value = arranged(program, x, all);
    value = weir__reduce(program, value, weir__axes_from(value, left.count),
                         (plain_reduction){.operation = PLAIN_ADD});
    return (operand){arranged(program, (operand){value, all}, left), left};
}

/* As [batch..., rows, k], where the last `summed` axes of x make k, and are stretched to the sizes of
 * `other`. */
static weir__value *as_matrices(weir__program *program, weir__value *x, const weir__value *other,
                                uint32_t batch, uint32_t summed) {
    weir__shape whole = x->shape, matrices = {0};
    for (uint32_t i = 1; i <= summed; i++)
        if (whole.sizes[whole.rank - i] == 1)
            whole.sizes[whole.rank - i] = other->shape.sizes[other->shape.rank - i];
    x = weir__broadcast(program, x, whole);
    for (uint32_t axis = 0; axis < batch; axis++) weir__shape_add(program, &matrices, whole.sizes[axis]);
    weir__shape_add(program, &matrices, weir__shape_span(&whole, batch, whole.rank - summed));
    weir__shape_add(program, &matrices, weir__shape_span(&whole, whole.rank - summed, whole.rank));
    return weir__reshape(program, x, matrices);
}

static operand contract(weir__program *program, operand a, operand b, label_set kept) {
    a = keeping(program, a, kept | set_of(b.labels));
    b = keeping(program, b, kept | set_of(a.labels));
    label_set of_a = set_of(a.labels), of_b = set_of(b.labels), summed = of_a & of_b & ~kept;
    label_list batch = followed_by(program, (label_list){0}, of_a & of_b & kept);
    label_list rows = followed_by(program, batch, of_a & ~of_b),
               columns = followed_by(program, batch, of_b & ~of_a);
    weir__value *x = arranged(program, a, followed_by(program, rows, summed));
    weir__value *y = arranged(program, b, followed_by(program, columns, summed));
    uint32_t count = (uint32_t)__builtin_popcountll(summed);
    for (uint32_t i = 0; i < count; i++) {
        weir__shape left = WEIR__SHAPE(x->shape.sizes[rows.count + i]),
                    right = WEIR__SHAPE(y->shape.sizes[columns.count + i]);
        weir__common_shape(program, &left, &right);
    }
    weir__value *left = as_matrices(program, x, y, batch.count, count);
    weir__value *product =
        weir__matmul(program, left, weir__transpose(program, as_matrices(program, y, x, batch.count, count)));

    weir__shape shape = {0};
    for (uint32_t axis = 0; axis < rows.count; axis++)
        weir__shape_add(program, &shape, (axis < batch.count ? product : x)->shape.sizes[axis]);
    for (uint32_t axis = batch.count; axis < columns.count; axis++)
        weir__shape_add(program, &shape, y->shape.sizes[axis]);
    return (operand){weir__reshape(program, product, shape), followed_by(program, rows, of_b & ~of_a)};
}

/* Reads the inputs' labels, and returns the result's. */
static label_list read_equation(const weir__call *call, operand *inputs) {
    weir__program *program = call->program;
    const weir__attribute *equation = weir__attribute_named(call, "equation");
    if (!equation || !equation->texts || equation->count != 1) weir__refuse(program, "expected an equation");
    const char *text = equation->texts[0];
    label_set seen = 0, repeated = 0;
    for (size_t i = 0; i < call->node->input_count; i++) {
        if (i > 0 && *text++ != ',') refuse_equation(program);
        inputs[i] = (operand){call->inputs[i], read_input_term(program, &text, call->inputs[i]->shape.rank)};
        for (uint32_t axis = 0; axis < inputs[i].labels.count; axis++) {
            repeated |= seen & only(inputs[i].labels.items[axis]);
            seen |= only(inputs[i].labels.items[axis]);
        }
    }
    label_set ellipsis = seen & (only(FIRST_CAPITAL) - 1);
    if (!*text) return followed_by(program, (label_list){0}, ellipsis | (seen & ~repeated));
    if (strncmp(text, "->", 2) != 0) refuse_equation(program);
    text += 2;
    label_list result = read_term(program, &text, ellipsis);
    if (*text || set_of(result) & ~seen || (uint32_t)__builtin_popcountll(set_of(result)) != result.count)
        refuse_equation(program);
    return result;
}

static weir__value *einsum(const weir__call *call) {
    size_t count = call->node->input_count;
    operand *inputs = weir__program_take(call->program, count, sizeof *inputs);
    label_list labels = read_equation(call, inputs);
    operand result = inputs[count - 1];
    label_set *needed_before = weir__program_take(call->program, count, sizeof *needed_before);
    needed_before[0] = set_of(labels);
    for (size_t i = 1; i < count; i++) needed_before[i] = needed_before[i - 1] | set_of(inputs[i - 1].labels);
    for (size_t i = count - 1; i-- > 0;)
        result = contract(call->program, inputs[i], result, needed_before[i]);
    return arranged(call->program, keeping(call->program, result, set_of(labels)), labels);
}

const weir__operator weir__einsum_operators[] = {
    {"Einsum", einsum, 1, WEIR__ANY_NUMBER, .attributes = "equation"},
    {0},
};
