#include "core/memory/claim.h"

#include "core/stream/stream.h"

#include <string.h>

void weir__clock_advance(weir__clock *clock, struct weir__tick tick) {
    size_t at = 0;
    while (at < clock->count && clock->ticks[at].owner != tick.owner) at++;
    if (at < clock->count) tick.sequence = WEIR__MAX(tick.sequence, clock->ticks[at].sequence);
    if (at == WEIR__CLOCK_ENTRIES) at = 0;
    if (at < clock->count) {
        clock->count--;
        memmove(clock->ticks + at, clock->ticks + at + 1, (clock->count - at) * sizeof tick);
    }
    clock->ticks[clock->count++] = tick;
}

static bool covers(const weir__clock *clock, const weir__usage *usage) {
    for (size_t i = 0; clock && i < clock->count; i++)
        if (clock->ticks[i].owner == usage->owner) return clock->ticks[i].sequence >= usage->last_use;
    return false;
}

weir_status weir__try_claim(weir_buffer *root, struct weir__tick use, bool writes, const weir__clock *clock) {
    weir__usage *usage = &root->usage;
    weir_status status = WEIR_OK;
    pthread_mutex_lock(&usage->lock);
    if (weir__is_sealed(root))
        status = writes ? WEIR_ERR_INVALID : WEIR_OK;
    else if (usage->users && usage->owner != use.owner && !covers(clock, usage))
        status = WEIR_ERR_BUSY;
    if (!status) {
        usage->owner = use.owner;
        usage->last_use = use.sequence;
        usage->users++;
        usage->writers += writes;
    }
    pthread_mutex_unlock(&usage->lock);
    return status;
}

weir_status weir__claim(weir_buffer *root, uint64_t owner, bool writes) {
    struct weir__tick use = {.owner = owner};
    weir_status status = weir__try_claim(root, use, writes, NULL);
    if (status != WEIR_ERR_BUSY) return status;
    weir__reap_streams(root->context);
    return weir__try_claim(root, use, writes, NULL);
}

void weir__unclaim(weir_buffer *root, bool writes) {
    pthread_mutex_lock(&root->usage.lock);
    root->usage.users--;
    root->usage.writers -= writes;
    pthread_mutex_unlock(&root->usage.lock);
}

struct weir__tick weir__last_use(weir_buffer *root) {
    pthread_mutex_lock(&root->usage.lock);
    struct weir__tick use = {root->usage.owner, root->usage.last_use};
    pthread_mutex_unlock(&root->usage.lock);
    return use;
}

void weir__restore_last_use(weir_buffer *root, struct weir__tick use) {
    pthread_mutex_lock(&root->usage.lock);
    root->usage.owner = use.owner;
    root->usage.last_use = use.sequence;
    pthread_mutex_unlock(&root->usage.lock);
}

weir_status weir__claim_failure(weir_status status, const char *role, weir_error *error) {
    const char *why =
        status == WEIR_ERR_BUSY         ? "is in flight on another stream or on a runtime: wait for that "
                                          "work, or seal the buffer if it is only read"
        : status == WEIR_ERR_DEPENDENCY ? "is invalid: a run that was to write it failed or was "
                                          "cancelled"
                                        : "is sealed, but would be written";
    return WEIR__FAIL(error, status, "%s %s", role, why);
}

bool weir__is_valid(weir_buffer *root, weir__range range) {
    if (!weir__any_invalid(root) || range.begin == range.end) return true;
    pthread_mutex_lock(&root->usage.lock);
    bool valid = !root->usage.all_invalid && !weir__range_set_overlaps(&root->usage.invalid, range);
    pthread_mutex_unlock(&root->usage.lock);
    return valid;
}

bool weir__set_validity(weir_buffer *root, weir__range first, uint64_t pitch, size_t count, bool valid) {
    if (first.begin == first.end || (valid && !weir__any_invalid(root))) return true;
    weir__usage *usage = &root->usage;
    pthread_mutex_lock(&usage->lock);
    if (usage->all_invalid)
        usage->all_invalid = !weir__range_set_add(&usage->invalid, weir__buffer_range(root));
    bool done =
        !usage->all_invalid && weir__range_set_change_rows(&usage->invalid, first, pitch, count, !valid);
    usage->all_invalid |= !done && !valid;
    atomic_store(&usage->any_invalid, usage->all_invalid || usage->invalid.count);
    pthread_mutex_unlock(&usage->lock);
    return done;
}

weir_status weir_buffer_mark_valid(weir_buffer *buffer, weir_error *error) {
    weir_status status = weir__check_memory(buffer, NULL, WEIR__READ, "the buffer", error);
    if (!status) status = weir__context_check(buffer->root->context, error);
    if (status) return status;
    weir__reap_streams(buffer->root->context);
    pthread_mutex_lock(&buffer->root->usage.lock);
    size_t writers = buffer->root->usage.writers;
    pthread_mutex_unlock(&buffer->root->usage.lock);
    /* A step that has yet to be skipped would make it invalid again. */
    if (writers)
        return WEIR__FAIL(error, WEIR_ERR_BUSY,
                          "the buffer cannot be marked valid until the runs that write it have retired");
    return weir__validate(buffer->root, weir__buffer_range(buffer)) ? WEIR_OK : weir__no_memory(error);
}

weir_status weir_buffer_seal(weir_buffer *buffer, weir_error *error) {
    weir_status status = weir__check_memory(buffer, NULL, WEIR__READ, "the buffer to seal", error);
    if (!status) status = weir__context_check(buffer->root->context, error);
    if (status) return status;
    if (buffer->root != buffer)
        return WEIR__INVALID(error, "only a whole buffer can be sealed, not a view or a growable one");
    weir__reap_streams(buffer->context);

    pthread_mutex_lock(&buffer->usage.lock);
    if (buffer->usage.writers)
        status =
            WEIR__FAIL(error, WEIR_ERR_BUSY, "the buffer cannot be sealed while a write to it is pending");
    else if (weir__any_invalid(buffer))
        status = weir__claim_failure(WEIR_ERR_DEPENDENCY, "the buffer to seal", error);
    else
        atomic_store(&buffer->sealed, true);
    pthread_mutex_unlock(&buffer->usage.lock);
    return status;
}
