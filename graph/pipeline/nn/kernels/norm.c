/* Layer norm and RMS norm. The first pass over a row measures it, and ends with the last chunk in registers.
 * The second goes back from there. */
#include "graph/pipeline/nn/kernels/row_slices.h"

typedef struct {
    packed_slice weight, bias;
} parameters;

/* A row becomes (x - origin - offset) * scale. The origin is near the mean, so the sums of a row that lies
 * far from 0 do not cancel. The offset is the rest of the mean, which one float could not hold. */
typedef struct {
    float origin, offset, scale;
} statistics;

/* From a whole row's sums of deviations from the origin, and of their squares. */
WEIR_INLINE statistics statistics_of(const nn_norm *n, float origin, float sum, float squares) {
    float columns = (float)n->shape.columns, offset = n->subtracts_mean ? sum / columns : 0;
    float variance = squares / columns - offset * offset;
    if (variance < 0) variance = 0; /* by rounding */
    return (statistics){origin, offset, weir_rsqrtf(variance + n->epsilon)};
}

WEIR_INLINE parameters load_parameters(nn_type type, const nn_norm *n, const team_row *row, slice at) {
    return (parameters){load_slice(type, row, at, n->weight, 0), load_slice(type, row, at, n->bias, 0)};
}

WEIR_INLINE void load_sum(nn_type type, const team_row *row, slice at, const void *x, const void *residual,
                          float *values) {
    packed_slice first = load_slice(type, row, at, x, row->start);
    packed_slice second = load_slice(type, row, at, residual, row->start);
    unpack_slice(type, first, values);
    if (!residual) return;
    float residuals[NN_SLICE_LENGTH];
    unpack_slice(type, second, residuals);
    WEIR_UNROLL for (uint32_t i = 0; i < NN_SLICE_LENGTH; i++) values[i] += residuals[i];
}

/* The values are then the rounded ones, as after a separate addition. */
WEIR_INLINE void store_sum(nn_type type, const team_row *row, slice at, void *sum, float *values) {
    packed_slice rounded = pack_slice(type, values);
    store_slice(type, row, at, sum, rounded);
    unpack_slice(type, rounded, values);
}

/* It divides before it adds, so that large values do not overflow. */
WEIR_INLINE float mean_of_first_chunk(const nn_norm *n, const team_row *row, const float *values) {
    float share = 1 / (float)lesser_of(n->shape.columns, row->team_size * NN_SLICE_LENGTH), mean = 0;
    WEIR_UNROLL for (uint32_t i = 0; i < NN_SLICE_LENGTH; i++) mean += values[i] * share;
    return team_sum(row, mean);
}

WEIR_INLINE statistics measure_row(nn_type type, const nn_norm *n, const team_row *row, float *values) {
    float origin = 0, sum = 0, squares = 0;
    for (uint32_t chunk = 0;; chunk++) {
        slice at = slice_of(type, row, chunk);
        load_sum(type, row, at, n->x, n->residual, values);
        if (n->sum) store_sum(type, row, at, n->sum, values);
        if (n->subtracts_mean && chunk == 0) origin = mean_of_first_chunk(n, row, values);
        float chunk_sum = 0, chunk_squares = 0;
        WEIR_UNROLL for (uint32_t i = 0; i < NN_SLICE_LENGTH; i++) {
            float deviation = i < at.count ? values[i] - origin : 0;
            chunk_sum += deviation;
            chunk_squares += deviation * deviation;
        }
        sum += chunk_sum;
        squares += chunk_squares;
        if (chunk == row->last_chunk) break;
    }
    if (n->subtracts_mean) sum = team_sum(row, sum);
    return statistics_of(n, origin, sum, team_sum(row, squares));
}

WEIR_INLINE void normalise(nn_type type, const nn_norm *n, statistics stats, parameters given,
                           float *values) {
    float weights[NN_SLICE_LENGTH], biases[NN_SLICE_LENGTH];
    unpack_slice(type, given.weight, weights);
    unpack_slice(type, given.bias, biases);
    WEIR_UNROLL for (uint32_t i = 0; i < NN_SLICE_LENGTH; i++) {
        float normal = (values[i] - stats.origin - stats.offset) * stats.scale;
        values[i] = normal * (n->weight ? weights[i] : 1) + biases[i];
    }
}

WEIR_INLINE bool is_aligned(const nn_norm *n) {
    return is_vector_aligned(n->x) && is_vector_aligned(n->y) && is_vector_aligned(n->weight) &&
           is_vector_aligned(n->bias) && is_vector_aligned(n->residual) && is_vector_aligned(n->sum);
}

WEIR_INLINE void norm(nn_type type, const nn_norm *n) {
    team_row row = row_of_team(type, n->shape, is_aligned(n));
    slice at = slice_of(type, &row, row.last_chunk);
    if (!n->weights_are_sealed) weir_wait_for_predecessors();
    parameters given = load_parameters(type, n, &row, at);
    weir_wait_for_predecessors();

    float values[NN_SLICE_LENGTH];
    statistics stats = measure_row(type, n, &row, values);
    for (uint32_t chunk = row.last_chunk;; chunk--) {
        normalise(type, n, stats, given, values);
        store_slice(type, &row, at, n->y, pack_slice(type, values));
        if (chunk == 0) break;
        at = slice_of(type, &row, chunk - 1);
        given = load_parameters(type, n, &row, at);
        /* The sum may have replaced x or the residual. */
        load_sum(type, &row, at, n->sum ? n->sum : n->x, n->sum ? NULL : n->residual, values);
    }
}

/* A norm is bound by its number of instructions. For the usual rows of 16-bit numbers, a warp does the same
 * with far fewer: each lane holds `count` vectors, of which only the last may lie past the row. */
enum { MAX_LANE_VECTORS = 4, WARP_COLUMNS = WEIR_WARP_SIZE * VECTOR_HALVES };

typedef struct {
    uint32_t count;
    uint32_t column; /* of its first element */
    bool has_last;
} lane_part;

typedef struct {
    weir_u32x4 vectors[MAX_LANE_VECTORS];
} lane_vectors;

WEIR_INLINE bool has_vector(lane_part part, uint32_t index) {
    return index + 1 < part.count || part.has_last;
}

WEIR_INLINE lane_vectors load_part(nn_type type, lane_part part, const void *data, size_t start) {
    lane_vectors loaded = {{{0}}};
    WEIR_UNROLL for (uint32_t i = 0; i < part.count; i++) {
        if (data && has_vector(part, i))
            loaded.vectors[i] = load_vector(type, data, start + part.column + i * WARP_COLUMNS);
    }
    return loaded;
}

/* Leaves the deviations from the origin in `values`. */
WEIR_INLINE statistics measure_part(const nn_norm *n, lane_part part, float values[][VECTOR_HALVES]) {
    float origin = 0, sum = 0, squares = 0;
    WEIR_UNROLL for (uint32_t i = 0; i < VECTOR_HALVES; i++) origin += values[0][i] * (1.0f / WARP_COLUMNS);
    origin = n->subtracts_mean ? weir_warp_sum(origin) : 0;
    WEIR_UNROLL for (uint32_t i = 0; i < part.count; i++) {
        if (!has_vector(part, i)) continue;
        WEIR_UNROLL for (uint32_t j = 0; j < VECTOR_HALVES; j++) {
            values[i][j] -= origin;
            sum += values[i][j];
            squares += values[i][j] * values[i][j];
        }
    }
    sum = weir_warp_sum(sum);
    return statistics_of(n, origin, sum, weir_warp_sum(squares));
}

WEIR_INLINE void norm_by_warp(nn_type type, uint32_t count, const nn_norm *n) {
    size_t row = (size_t)weir_block_index().x * weir_block_size().y + weir_thread_index().y;
    size_t start = row * n->shape.columns;
    lane_part part = {count, .column = weir_thread_index().x * VECTOR_HALVES};
    part.has_last = part.column + (count - 1) * WARP_COLUMNS < n->shape.columns;
    if (!n->weights_are_sealed) weir_wait_for_predecessors();
    lane_vectors weight = load_part(type, part, n->weight, 0), bias = load_part(type, part, n->bias, 0);
    weir_wait_for_predecessors();
    if (row >= n->shape.rows) return;

    lane_vectors x = load_part(type, part, n->x, start), residual = load_part(type, part, n->residual, start);
    float values[MAX_LANE_VECTORS][VECTOR_HALVES], terms[VECTOR_HALVES], factors[VECTOR_HALVES];
    WEIR_UNROLL for (uint32_t i = 0; i < count; i++) {
        widen_vector(type, x.vectors[i], values[i]);
        if (!n->residual) continue;
        widen_vector(type, residual.vectors[i], terms);
        WEIR_UNROLL for (uint32_t j = 0; j < VECTOR_HALVES; j++) values[i][j] += terms[j];
    }
    statistics stats = measure_part(n, part, values);
    WEIR_UNROLL for (uint32_t i = 0; i < count; i++) {
        widen_vector(type, weight.vectors[i], factors);
        widen_vector(type, bias.vectors[i], terms);
        WEIR_UNROLL for (uint32_t j = 0; j < VECTOR_HALVES; j++) {
            values[i][j] = (values[i][j] - stats.offset) * stats.scale * factors[j] + terms[j];
        }
        if (has_vector(part, i))
            store_vector(type, n->y, start + part.column + i * WARP_COLUMNS, narrow_vector(type, values[i]));
    }
}

/* The norm has a weight, and stores no sum. */
#define WARP_KERNEL(name, type, count)                                                       \
    WEIR_KERNEL WEIR_LAUNCH_BOUNDS(NN_SHORT_ROW_THREADS, (count) < MAX_LANE_VECTORS ? 8 : 6) \
        WEIR_MANUAL_WAIT void name(nn_norm n) {                                              \
        if (is_aligned(&n))                                                                  \
            norm_by_warp(type, count, &n);                                                   \
        else                                                                                 \
            norm(type, &n);                                                                  \
    }

WARP_KERNEL(norm_2_f16, NN_F16, 2)
WARP_KERNEL(norm_3_f16, NN_F16, 3)
WARP_KERNEL(norm_4_f16, NN_F16, 4)
WARP_KERNEL(norm_2_bf16, NN_BF16, 2)
WARP_KERNEL(norm_3_bf16, NN_BF16, 3)
WARP_KERNEL(norm_4_bf16, NN_BF16, 4)

WEIR_KERNEL WEIR_LAUNCH_BOUNDS(NN_MAX_NORM_THREADS, 2) WEIR_MANUAL_WAIT void norm_f16(nn_norm n) {
    norm(NN_F16, &n);
}

WEIR_KERNEL WEIR_LAUNCH_BOUNDS(NN_MAX_NORM_THREADS, 2) WEIR_MANUAL_WAIT void norm_bf16(nn_norm n) {
    norm(NN_BF16, &n);
}

WEIR_KERNEL WEIR_LAUNCH_BOUNDS(NN_MAX_NORM_THREADS)
WEIR_MANUAL_WAIT void norm_f32(nn_norm n) {
    norm(NN_F32, &n);
}
