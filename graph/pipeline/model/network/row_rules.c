#include "graph/pipeline/model/network/row_rules.h"

#include "graph/pipeline/model/program/evaluate.h"
#include "graph/pipeline/model/program/fold.h"

/* Each rule says whether the values' rows can have this stride, given those of their inputs. */
typedef bool rule(const weir__twin_programs *pair, weir__twins twins, int64_t stride);

static bool input_has_rows(const weir__twin_programs *pair, weir__twins twins, size_t input, int64_t stride) {
    return weir__have_rows(pair, weir__twin_inputs(twins, input), stride);
}

static bool input_is_shared(const weir__twin_programs *pair, weir__twins twins, size_t input) {
    return !twins.at[0]->inputs[input] || weir__are_shared(pair, weir__twin_inputs(twins, input));
}

static int64_t span_from(const weir__value *value, uint32_t axis) {
    return weir__shape_span(&value->shape, axis, value->shape.rank);
}

/* The elements from this axis on, or 0 if that depends on the number of rows. */
static int64_t block_of(weir__twins twins, uint32_t axis) {
    return span_from(twins.at[0], axis) == span_from(twins.at[1], axis) ? span_from(twins.at[0], axis) : 0;
}

/* Whether the elements from this axis on hold every row, perhaps several times over. */
static bool holds_all_rows(const weir__twin_programs *pair, weir__twins twins, uint32_t axis,
                           int64_t stride) {
    int64_t times = span_from(twins.at[0], axis) / (stride * pair->rows[0]);
    return span_from(twins.at[0], axis) == times * stride * pair->rows[0] &&
           span_from(twins.at[1], axis) == times * stride * pair->rows[1];
}

/* For an input of which each block, from this axis on, gives one block of the result. */
static bool has_whole_blocks(const weir__twin_programs *pair, weir__twins twins, size_t input, uint32_t axis,
                             int64_t stride) {
    int64_t block = block_of(twins, axis), input_block = block_of(weir__twin_inputs(twins, input), axis);
    return block && input_block && stride % block == 0 &&
           input_has_rows(pair, twins, input, stride / block * input_block);
}

/* For one whose rows lie inside that block, with the same stride as in the result. */
static bool has_rows_inside(const weir__twin_programs *pair, weir__twins twins, size_t input, uint32_t axis,
                            int64_t stride) {
    return holds_all_rows(pair, weir__twin_inputs(twins, input), axis, stride) &&
           input_has_rows(pair, twins, input, stride);
}

static bool map_rule(const weir__twin_programs *pair, weir__twins twins, int64_t stride) {
    for (size_t i = 0; i < twins.at[0]->input_count; i++)
        if (!input_has_rows(pair, twins, i, stride)) return false;
    return true;
}

/* Images, or the rows of a matrix, one at a time. Any other input is a weight. */
static bool first_axis_rule(const weir__twin_programs *pair, weir__twins twins, int64_t stride) {
    for (size_t i = 1; i < twins.at[0]->input_count; i++)
        if (!input_is_shared(pair, twins, i)) return false;
    return has_whole_blocks(pair, twins, 0, 1, stride);
}

static bool middle_axis_rule(const weir__twin_programs *pair, weir__twins twins, int64_t stride) {
    if (has_whole_blocks(pair, twins, 0, 1, stride)) return true;
    return holds_all_rows(pair, twins, 2, stride) && has_rows_inside(pair, twins, 0, 1, stride);
}

/* Pieces may also be stacked whole, each with all of its rows. */
static bool concat_rule(const weir__twin_programs *pair, weir__twins twins, int64_t stride) {
    uint32_t axis = twins.at[0]->as.axis;
    bool is_stacked = !block_of(twins, axis);
    for (size_t i = 0; i < twins.at[0]->input_count; i++) {
        if (is_stacked && !has_rows_inside(pair, twins, i, axis, stride)) return false;
        if (!is_stacked && !has_whole_blocks(pair, twins, i, axis, stride)) return false;
    }
    return true;
}

/* The rows lie among the matrices, among the columns of each, or among its rows. */
static bool product_rule(const weir__twin_programs *pair, weir__twins twins, int64_t stride) {
    uint32_t rank = twins.at[0]->shape.rank;
    if (block_of(twins, rank - 2))
        return has_whole_blocks(pair, twins, 0, rank - 2, stride) &&
               has_whole_blocks(pair, twins, 1, rank - 2, stride);
    if (holds_all_rows(pair, twins, rank - 1, stride)) {
        int64_t k = span_from(twins.at[0]->inputs[0], rank - 1);
        return input_is_shared(pair, twins, 0) && input_has_rows(pair, twins, 1, stride * k);
    }
    return holds_all_rows(pair, twins, rank - 2, stride) && input_is_shared(pair, twins, 1) &&
           has_whole_blocks(pair, twins, 0, rank - 1, stride);
}

/* Where each element of a gather with constant indices comes from. */
static int64_t *gathered_places(weir__program *program, const weir__value *gather) {
    const int64_t *indices = weir__fold_integers(program, gather->inputs[1]);
    int64_t *places = weir__take_folded(program, gather->count, sizeof *places);
    weir__strided layout = weir__gather_layout(gather);
    for (int64_t i = 0; i < gather->count; i++) {
        places[i] = weir__check_index(program, indices[i], gather->as.gather.length) * gather->as.gather.step;
        int64_t rest = i;
        for (uint32_t axis = layout.shape.rank; axis-- > 0; rest /= layout.shape.sizes[axis])
            places[i] += rest % layout.shape.sizes[axis] * layout.strides[axis];
    }
    return places;
}

/* Whether each row reaches only its own row of the table, whatever its indices are. */
static bool reaches_own_row(const weir__twin_programs *pair, weir__twins gathers, int64_t stride,
                            int64_t table_stride) {
    weir__strided reach[2];
    for (size_t twin = 0; twin < 2; twin++) {
        weir__strided layout = weir__gather_layout(gathers.at[twin]);
        layout = weir__coalesce(&layout);
        if (layout.shape.rank == WEIR_MAX_RANK) return false;
        layout.strides[layout.shape.rank] = gathers.at[twin]->as.gather.step;
        layout.shape.sizes[layout.shape.rank++] = gathers.at[twin]->as.gather.length;
        reach[twin] = layout;
    }
    return weir__stride_of_layouts(pair, reach, table_stride) == stride * gathers.at[0]->as.gather.length;
}

/* An exporter's mask takes constant indices into the whole batch, and still each row takes its own. */
static bool gather_rule(const weir__twin_programs *pair, weir__twins twins, int64_t stride) {
    const weir__value *a = twins.at[0], *b = twins.at[1];
    if (input_is_shared(pair, twins, 0)) {
        const weir__strided layouts[] = {weir__gather_layout(a), weir__gather_layout(b)};
        return a->as.gather.step == b->as.gather.step && a->as.gather.length == b->as.gather.length &&
               weir__layouts_repeat(pair, layouts, stride) && input_has_rows(pair, twins, 1, stride);
    }
    int64_t table_stride = weir__find_row_stride(pair, weir__twin_inputs(twins, 0));
    if (!table_stride) return false;
    if (reaches_own_row(pair, twins, stride, table_stride)) return input_has_rows(pair, twins, 1, stride);
    if (!a->inputs[1]->is_constant) return false;
    int64_t *const places[] = {gathered_places(pair->programs[0], a), gathered_places(pair->programs[1], b)};
    return weir__stay_in_rows(pair, places, weir__count_in_row(pair, twins), stride, table_stride);
}

static int64_t *scattered_places(weir__program *program, const weir__value *scatter) {
    weir__value *indices = scatter->inputs[1];
    const int64_t *given = weir__fold_integers(program, indices);
    int64_t *places = weir__take_folded(program, indices->count, sizeof *places);
    for (int64_t i = 0; i < indices->count; i++)
        places[i] = weir__check_index(program, given[i], scatter->shape.sizes[0]);
    return places;
}

/* An assignment to a slice. Its indices count whole lines of a matrix. */
static bool scatter_rule(const weir__twin_programs *pair, weir__twins twins, int64_t stride) {
    weir__twins indices = weir__twin_inputs(twins, 1);
    int64_t line = block_of(twins, 1), count = weir__count_in_row(pair, indices);
    if (!indices.at[0]->is_constant || !count || !line || stride % line) return false;
    if (!input_has_rows(pair, twins, 0, stride) || !input_has_rows(pair, twins, 2, count * line))
        return false;
    int64_t *const places[] = {scattered_places(pair->programs[0], twins.at[0]),
                               scattered_places(pair->programs[1], twins.at[1])};
    return weir__stay_in_rows(pair, places, count, count, stride / line);
}

/* The other primitives come only from the passes. */
static rule *const rules[WEIR__ATTENTION + 1] = {
    [WEIR__MAP] = map_rule,
    [WEIR__GATHER] = gather_rule,
    [WEIR__SCATTER] = scatter_rule,
    [WEIR__CONCAT] = concat_rule,
    [WEIR__REDUCE] = middle_axis_rule,
    [WEIR__RUNNING_SUM] = middle_axis_rule,
    [WEIR__TOP_K] = first_axis_rule,
    [WEIR__POOL] = first_axis_rule,
    [WEIR__PRODUCT] = product_rule,
    [WEIR__CONV] = first_axis_rule,
    [WEIR__NORM] = first_axis_rule,
    [WEIR__SOFTMAX] = first_axis_rule,
};

static bool can_have_stride(const weir__twin_programs *pair, weir__twins twins, int64_t stride) {
    rule *applies = rules[twins.at[0]->primitive];
    return applies && stride && weir__count_in_row(pair, twins) % stride == 0 && applies(pair, twins, stride);
}

/* A result has as many pieces of each row as some input, or pieces of the same size, or else its rows first.
 */
int64_t weir__infer_row_stride(const weir__twin_programs *pair, weir__twins twins) {
    int64_t count = weir__count_in_row(pair, twins);
    if (!count) return 0;
    for (size_t i = 0; i < twins.at[0]->input_count; i++) {
        const weir__value *input = twins.at[0]->inputs[i];
        if (!input || !input->row_stride) continue;
        int64_t pieces = input->count / pair->rows[0] / input->row_stride;
        const int64_t strides[] = {count / pieces, input->row_stride,
                                   input->row_stride / span_from(input, input->shape.rank - 1)};
        for (size_t each = 0; each < WEIR__LENGTH(strides); each++)
            if (can_have_stride(pair, twins, strides[each])) return strides[each];
    }
    return can_have_stride(pair, twins, count) ? count : 0;
}
