#include "graph/batcher/rows.h"

#include <string.h>

/* A piece takes some microseconds. A short copy counts as if it were longer, for the work around it. */
enum { PIECE_BYTES = 64 << 10, MIN_COUNTED_BYTES = 512 };

/* Pieces take longer side by side, and the loop waits for the last. So it has the end of its time to itself.
 */
#define SOLO_NS 30000U

/* A request's rows, or the padding, and how far their copy has got. */
typedef struct {
    const weir__batch_request *request;
    size_t first_row, rows;
    size_t slot; /* from the first that is copied in this direction */
    size_t byte; /* of these rows in pinned memory, where they are padded */
} position;

typedef struct {
    char *to;         /* NULL for bytes that are passed over */
    const char *from; /* NULL for zeros */
    size_t bytes;
} span;

static size_t slot_count(const weir__row_copier *copier) {
    const weir_batcher *batcher = copier->batch->batcher;
    if (copier->direction == WEIR__SCATTER) return batcher->slot_count - batcher->input_count;
    return batcher->input_count;
}

static size_t slot_at(const weir__row_copier *copier, const position *at) {
    return at->slot + (copier->direction == WEIR__SCATTER ? copier->batch->batcher->input_count : 0);
}

/* Where a byte of padded rows lies in the request's own, and how many follow it in both. */
typedef struct {
    size_t offset, bytes;
    bool is_padding;
} run;

static run find_run(const weir_tensor *padded, uint32_t axes, size_t length, size_t byte) {
    uint32_t last = 31 - (uint32_t)__builtin_clz(axes);
    size_t inner = weir_type_size(padded->type);
    for (uint32_t axis = last + 1; axis < padded->rank; axis++) inner *= padded->shape[axis];
    size_t block = padded->shape[last] * inner, kept = length * inner;
    size_t index = byte / block, within = byte % block;
    run found = {.offset = within, .is_padding = within >= kept};
    for (size_t axis = last, stride = kept; axis-- > 0; index /= padded->shape[axis]) {
        size_t place = index % padded->shape[axis], own = axes >> axis & 1 ? length : padded->shape[axis];
        if (place >= own) found.is_padding = true;
        found.offset += place * stride;
        stride *= own;
    }
    found.bytes = (found.is_padding ? block : kept) - within;
    return found;
}

/* The longest span that starts at this position. */
static span span_at(const weir__row_copier *copier, const position *at) {
    const weir__batch *batch = copier->batch;
    weir__batch_shape *shape = batch->shape;
    size_t slot = slot_at(copier, at), row_bytes = shape->uses[slot].row_bytes;
    run rest = {.offset = at->byte, .bytes = at->rows * row_bytes - at->byte};
    char *base = weir__placed(shape, batch)->pinned[slot];
    if (!base) return (span){NULL, NULL, rest.bytes};
    char *pinned = base + at->first_row * row_bytes + at->byte;
    if (!at->request) {
        if (!batch->batcher->build_at) return (span){pinned, NULL, rest.bytes};
        /* A model may refuse a row of zeros, so the first row is repeated. */
        return (span){pinned, base + at->byte % row_bytes, row_bytes - at->byte % row_bytes};
    }
    uint32_t axes = batch->batcher->slots[slot].padded_axes;
    if (axes) rest = find_run(&shape->tensors[slot], axes, at->request->length, at->byte);
    char *plain = rest.is_padding ? NULL : at->request->memory[slot] + rest.offset;
    if (copier->direction == WEIR__SCATTER) return (span){plain, pinned, rest.bytes};
    return (span){pinned, plain, rest.bytes};
}

static void move_on(const weir__row_copier *copier, position *at, size_t bytes) {
    at->byte += bytes;
    if (at->byte < at->rows * copier->batch->shape->uses[slot_at(copier, at)].row_bytes) return;
    at->slot++;
    at->byte = 0;
}

/* Returns false if there is no later request. */
static bool move_to_next_request(const weir__row_copier *copier, position *at) {
    if (!at->request) return false;
    const weir__batch_request *next =
        WEIR__NEXT(&copier->batch->to_copy, at->request, weir__batch_request, link);
    if (!next) return false;
    size_t first_row = copier->direction == WEIR__SCATTER ? next->first_row : at->first_row + at->rows;
    *at = (position){.request = next, .first_row = first_row, .rows = next->rows};
    return true;
}

static void list_copies(const weir__row_copier *copier, position at, weir__copy_list *list) {
    weir__copy_list_clear(list);
    do {
        while (at.slot < slot_count(copier)) {
            span rest = span_at(copier, &at);
            if (rest.to && !weir__copy_list_add(list, rest.to, rest.from, rest.bytes)) return;
            move_on(copier, &at, rest.bytes);
        }
    } while (move_to_next_request(copier, &at));
}

/* Out of line, so that small batches do not pay for its stack frame. */
__attribute__((noinline)) static void copy_ahead(weir__row_copier *copier, position at) {
    weir__copy_list list;
    list_copies(copier, at, &list);
    uint64_t deadline = copier->budget->deadline - SOLO_NS;
    copier->wants_help = list.bytes >= WEIR__MIN_SHARED_LIST && uv_hrtime() < deadline;
    if (!copier->wants_help) return;
    weir__thread_pool *threads = weir__runtime_copy_threads(copier->batch->batcher->runtime);
    weir__thread_pool_start_workers(threads);
    copier->copied_ahead = weir__copy_list_run(&list, threads, deadline);
}

static bool has_time(weir__copy_budget *budget) {
    if (budget->bytes < PIECE_BYTES) return true;
    if (uv_hrtime() > budget->deadline) return false;
    budget->bytes = 0;
    return true;
}

/* Returns how many bytes at the start of the span are now done. */
static size_t copy_piece(weir__row_copier *copier, span rest) {
    if (!rest.to) return rest.bytes;
    if (copier->copied_ahead) {
        size_t done = WEIR__MIN(rest.bytes, copier->copied_ahead);
        copier->copied_ahead -= done;
        return done;
    }
    size_t bytes = WEIR__MIN(rest.bytes, PIECE_BYTES);
    if (rest.from)
        memcpy(rest.to, rest.from, bytes);
    else
        memset(rest.to, 0, bytes);
    return bytes;
}

bool weir__copy_rows(weir__row_copier *copier, const weir__batch_request *request, size_t first_row,
                     size_t rows) {
    weir__batch *batch = copier->batch;
    while (rows && batch->slot < slot_count(copier)) {
        position at = {request, first_row, rows, batch->slot, batch->byte};
        if (!copier->copied_ahead) {
            if (!has_time(copier->budget)) return false;
            if (copier->wants_help) copy_ahead(copier, at);
        }
        size_t bytes = copy_piece(copier, span_at(copier, &at));
        copier->budget->bytes += WEIR__MAX(bytes, MIN_COUNTED_BYTES);
        move_on(copier, &at, bytes);
        batch->slot = at.slot;
        batch->byte = at.byte;
    }
    batch->slot = 0;
    return true;
}
