#include "core/memory/claim.h"

#include "core/context/reclaim.h"

uint64_t weir__new_owner_id(void) {
    static _Atomic uint64_t last;
    return atomic_fetch_add(&last, 1) + 1;
}

weir_status weir__try_claim(weir_buffer *root, weir__timestamp use, bool writes,
                            const weir__vector_clock *clock) {
    weir__usage *usage = &root->usage;
    weir_status status = WEIR_OK;
    WEIR__ASSERT(root->root == root && weir__has_memory(root->kind) && use.owner);
    pthread_mutex_lock(&usage->lock);
    if (weir__is_sealed(root))
        status = writes ? WEIR_ERR_INVALID : WEIR_OK;
    else if (usage->claims && usage->owner != use.owner &&
             !weir__clock_covers(clock, (weir__timestamp){usage->owner, usage->last_use}))
        status = WEIR_ERR_BUSY;
    if (!status) {
        usage->owner = use.owner;
        usage->last_use = use.sequence;
        usage->claims++;
        if (writes) usage->write_claims++;
    }
    pthread_mutex_unlock(&usage->lock);
    return status;
}

weir_status weir__claim(weir_buffer *root, uint64_t owner, bool writes) {
    weir__timestamp use = {.owner = owner};
    weir_status status = weir__try_claim(root, use, writes, NULL);
    if (status != WEIR_ERR_BUSY) return status;
    weir__context_reclaim(root->context);
    return weir__try_claim(root, use, writes, NULL);
}

void weir__unclaim(weir_buffer *root, bool writes) {
    pthread_mutex_lock(&root->usage.lock);
    WEIR__ASSERT(root->usage.claims > 0 && (!writes || root->usage.write_claims > 0));
    root->usage.claims--;
    if (writes) root->usage.write_claims--;
    WEIR__ASSERT(root->usage.write_claims <= root->usage.claims);
    pthread_mutex_unlock(&root->usage.lock);
}

weir__timestamp weir__last_use(weir_buffer *root) {
    pthread_mutex_lock(&root->usage.lock);
    weir__timestamp use = {root->usage.owner, root->usage.last_use};
    pthread_mutex_unlock(&root->usage.lock);
    return use;
}

void weir__restore_last_use(weir_buffer *root, weir__timestamp use) {
    pthread_mutex_lock(&root->usage.lock);
    root->usage.owner = use.owner;
    root->usage.last_use = use.sequence;
    pthread_mutex_unlock(&root->usage.lock);
}

weir_status weir__claim_failure(weir_status status, const char *role, weir_error *error) {
    const char *why = "is sealed, but would be written";
    if (status == WEIR_ERR_BUSY)
        why = "is in flight on another stream or on a runtime: wait for that work, or seal the buffer if it "
              "is only read";
    else if (status == WEIR_ERR_DEPENDENCY)
        why = "is invalid: a run that was to write it failed or was cancelled";
    return WEIR__FAIL(error, status, "%s %s", role, why);
}
