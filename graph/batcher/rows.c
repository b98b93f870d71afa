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
    size_t slot, byte; /* the slot counts from the first that is copied in this direction */
} position;

typedef struct {
    char *to;
    const char *from; /* NULL for zeros */
    size_t bytes;
} span;

static size_t slot_count(const weir__row_copier *copier) {
    const weir_batcher *batcher = copier->batch->batcher;
    if (copier->direction == WEIR__SCATTER) return batcher->slot_count - batcher->input_count;
    return batcher->input_count;
}

static span rest_of_slot(const weir__row_copier *copier, const position *at) {
    const weir__batch *batch = copier->batch;
    size_t slot = at->slot + (copier->direction == WEIR__SCATTER ? batch->batcher->input_count : 0);
    size_t row_bytes = batch->batcher->slots[slot].row_bytes, bytes = at->rows * row_bytes - at->byte;
    char *pinned =
        weir__pointer(weir__buffer_address(batch->memory[slot]) + at->first_row * row_bytes + at->byte);
    if (!at->request) return (span){pinned, NULL, bytes};
    char *plain = at->request->memory[slot] + at->byte;
    return copier->direction == WEIR__SCATTER ? (span){plain, pinned, bytes} : (span){pinned, plain, bytes};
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
        for (; at.slot < slot_count(copier); at.slot++) {
            span rest = rest_of_slot(copier, &at);
            if (!weir__copy_list_add(list, rest.to, rest.from, rest.bytes)) return;
            at.byte = 0;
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
        const position at = {request, first_row, rows, batch->slot, batch->byte};
        if (!copier->copied_ahead) {
            if (!has_time(copier->budget)) return false;
            if (copier->wants_help) copy_ahead(copier, at);
        }
        span rest = rest_of_slot(copier, &at);
        size_t bytes = copy_piece(copier, rest);
        copier->budget->bytes += WEIR__MAX(bytes, MIN_COUNTED_BYTES);
        batch->byte += bytes;
        if (bytes < rest.bytes) continue;
        batch->slot++;
        batch->byte = 0;
    }
    batch->slot = 0;
    return true;
}
