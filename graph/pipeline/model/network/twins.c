#include "graph/pipeline/model/network/twins.h"

#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/row_stride.h"

/* A broadcast of a broadcast is one view, so more only come of a chain that strides cannot say. */
enum { MAX_VIEW_DEPTH = 16 };

int64_t weir__count_in_row(const weir__twin_programs *pair, weir__twins twins) {
    int64_t count = twins.at[0]->count / pair->rows[0];
    bool agree = twins.at[0]->count == count * pair->rows[0] && twins.at[1]->count == count * pair->rows[1];
    return agree ? count : 0;
}

static bool are_views(weir__twins twins) {
    return twins.at[0]->primitive == WEIR__VIEW && twins.at[1]->primitive == WEIR__VIEW;
}

static bool are_constants(weir__twins twins) {
    return twins.at[0]->is_constant && twins.at[1]->is_constant;
}

static bool have_same_layout(weir__twins twins) {
    return weir__shape_equals(&twins.at[0]->shape, &twins.at[1]->shape) &&
           memcmp(&twins.at[0]->as.view, &twins.at[1]->as.view, sizeof twins.at[0]->as.view) == 0;
}

/* An exporter works a scale out from a tensor's whole shape, which gives equal constants other fingerprints.
 */
bool weir__are_shared(const weir__twin_programs *pair, weir__twins twins) {
    const weir__value *a = twins.at[0], *b = twins.at[1];
    if (!weir__shape_equals(&a->shape, &b->shape) || a->type != b->type) return false;
    for (weir__twins each = twins;; each = weir__twin_inputs(each, 0)) {
        if (memcmp(&each.at[0]->fingerprint, &each.at[1]->fingerprint, sizeof a->fingerprint) == 0)
            return true;
        if (!are_views(each) || !have_same_layout(each)) break;
        if (each.at[0]->inputs[0]->count != each.at[1]->inputs[0]->count) break;
        twins = weir__twin_inputs(each, 0);
    }
    return are_constants(twins) &&
           memcmp(weir__fold(pair->programs[0], twins.at[0]), weir__fold(pair->programs[1], twins.at[1]),
                  (size_t)twins.at[0]->count * weir_type_size(a->type)) == 0;
}

/* Whether every row of both arrays is like the first row of the first. The sizes are in bytes. */
static bool are_rows_alike(const weir__twin_programs *pair, const void *const arrays[2], size_t in_row,
                           size_t stride) {
    for (size_t outer = 0; outer < in_row / stride; outer++) {
        const char *first = (const char *)arrays[0] + outer * stride * (size_t)pair->rows[0];
        for (size_t twin = 0; twin < 2; twin++) {
            const char *rows = (const char *)arrays[twin] + outer * stride * (size_t)pair->rows[twin];
            for (size_t row = 0; row < (size_t)pair->rows[twin]; row++)
                if (memcmp(rows + row * stride, first, stride) != 0) return false;
        }
    }
    return true;
}

static bool fold_to_rows_alike(const weir__twin_programs *pair, weir__twins twins, int64_t stride) {
    const void *const arrays[] = {weir__fold(pair->programs[0], twins.at[0]),
                                  weir__fold(pair->programs[1], twins.at[1])};
    size_t size = weir_type_size(twins.at[0]->type);
    return are_rows_alike(pair, arrays, (size_t)weir__count_in_row(pair, twins) * size,
                          (size_t)stride * size);
}

bool weir__layouts_repeat(const weir__twin_programs *pair, const weir__strided layouts[2], int64_t stride) {
    weir__strided a, b;
    return weir__repeats_for_each_row(&layouts[0], stride, pair->rows[0], &a) &&
           weir__repeats_for_each_row(&layouts[1], stride, pair->rows[1], &b) && weir__layouts_equal(&a, &b);
}

int64_t weir__stride_of_layouts(const weir__twin_programs *pair, const weir__strided layouts[2],
                                int64_t source_stride) {
    weir__strided a, b;
    int64_t stride = weir__row_stride_through(&layouts[0], source_stride, pair->rows[0], &a);
    bool agree = stride == weir__row_stride_through(&layouts[1], source_stride, pair->rows[1], &b);
    return agree && weir__layouts_equal(&a, &b) ? stride : 0;
}

static bool is_broadcast(const weir__twin_programs *pair, weir__twins views, int64_t stride) {
    const weir__strided layouts[] = {weir__layout_of(views.at[0]), weir__layout_of(views.at[1])};
    return weir__layouts_repeat(pair, layouts, stride) && weir__are_shared(pair, weir__twin_inputs(views, 0));
}

static int64_t find_stride(const weir__twin_programs *pair, weir__twins twins, int depth);

/* NOLINTBEGIN(misc-no-recursion): the depth is limited. */
static int64_t stride_from_source(const weir__twin_programs *pair, weir__twins twins, int depth) {
    if (!are_views(twins) || depth == MAX_VIEW_DEPTH) return 0;
    int64_t source_stride = find_stride(pair, weir__twin_inputs(twins, 0), depth + 1);
    const weir__strided layouts[] = {weir__layout_of(twins.at[0]), weir__layout_of(twins.at[1])};
    return source_stride ? weir__stride_of_layouts(pair, layouts, source_stride) : 0;
}

static int64_t find_stride(const weir__twin_programs *pair, weir__twins twins, int depth) {
    int64_t count = weir__count_in_row(pair, twins);
    if (twins.at[0]->row_stride || !count) return twins.at[0]->row_stride;
    int64_t stride = stride_from_source(pair, twins, depth);
    if (!stride && are_views(twins) && is_broadcast(pair, twins, count)) stride = count;
    if (!stride && are_constants(twins) && fold_to_rows_alike(pair, twins, count)) stride = count;
    twins.at[0]->row_stride = stride;
    return stride;
}
/* NOLINTEND(misc-no-recursion) */

int64_t weir__find_row_stride(const weir__twin_programs *pair, weir__twins twins) {
    return find_stride(pair, twins, 0);
}

/* What is the same for every row may suit several strides. Folding a broadcast is the last resort. */
bool weir__have_rows(const weir__twin_programs *pair, weir__twins twins, int64_t stride) {
    int64_t count = weir__count_in_row(pair, twins);
    if (!count || count % stride) return false;
    if (twins.at[0]->row_stride == stride) return true;
    if (are_views(twins) && is_broadcast(pair, twins, stride)) return true;
    if (stride_from_source(pair, twins, 0) == stride) return true;
    return are_constants(twins) && fold_to_rows_alike(pair, twins, stride);
}

bool weir__stay_in_rows(const weir__twin_programs *pair, int64_t *const places[2], int64_t count,
                        int64_t stride, int64_t table_stride) {
    for (size_t twin = 0; twin < 2; twin++) {
        int64_t rows = pair->rows[twin];
        for (int64_t i = 0; i < count * rows; i++) {
            int64_t place = places[twin][i];
            if (place / table_stride % rows != i / stride % rows) return false;
            places[twin][i] = place / (table_stride * rows) * table_stride + place % table_stride;
        }
    }
    const void *const arrays[] = {places[0], places[1]};
    return are_rows_alike(pair, arrays, (size_t)count * sizeof(int64_t), (size_t)stride * sizeof(int64_t));
}
