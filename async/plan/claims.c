#include "async/plan/claims.h"

#include "core/memory/claim.h"

#include <string.h>

static bool needs_claim(const weir__resource *resource) {
    return !resource->sealed && resource->first_step;
}

/* The wait becomes a writer of the whole buffer, so everything that touches it later follows the wait. */
static weir_status take_over_at(weir__step *wait, weir__resource *resource) {
    weir__plan *plan = wait->plan;
    weir__access *accesses = WEIR__TAKE(&plan->arena, weir__access, wait->access_count + 1);
    if (!accesses) return WEIR_ERR_NO_MEMORY;
    weir__timestamp previous_use = weir__last_use(resource->buffer), use = {.owner = plan->runtime_id};
    if (weir__try_claim(resource->buffer, use, resource->written, wait->kind->event_clock(wait)))
        return WEIR_ERR_BUSY;
    resource->taken_from = previous_use;
    wait->unskippable = true; /* later runs rely on it, even if this one is cancelled */
    memcpy(accesses, wait->accesses, wait->access_count * sizeof *accesses);
    accesses[wait->access_count] = (weir__access){
        .resource = resource, .range = {0, resource->bytes}, .mode = WEIR__WRITE | WEIR__SCRATCH};
    wait->accesses = accesses;
    wait->access_count++;
    return WEIR_OK;
}

/* Tries each event wait up to the first step that touches the resource. */
static weir_status take_over(const weir__plan *plan, weir__resource *resource) {
    weir_status status = WEIR_ERR_BUSY;
    for (weir__step *step = plan->steps.first; step && status == WEIR_ERR_BUSY; step = step->next) {
        if (step->kind->event_clock) status = take_over_at(step, resource);
        if (step == resource->first_step) break;
    }
    return status;
}

static void undo_take_overs(const weir__plan *plan) {
    for (const weir__resource *resource = plan->buffers; resource; resource = resource->next_buffer)
        if (resource->taken_from.owner) weir__restore_last_use(resource->buffer, resource->taken_from);
}

weir_status weir__plan_claim(weir__plan *plan, weir_error *error) {
    for (weir__resource *resource = plan->buffers; resource; resource = resource->next_buffer) {
        if (!needs_claim(resource)) continue;
        WEIR__ASSERT(!resource->claimed);
        weir_status status = weir__claim(resource->buffer, plan->runtime_id, resource->written);
        if (status == WEIR_ERR_BUSY && plan->has_event_waits) status = take_over(plan, resource);
        if (status) {
            undo_take_overs(plan);
            if (status == WEIR_ERR_NO_MEMORY) return weir__no_memory(error);
            return weir__refuse_access(resource->first_step, resource, status, error);
        }
        resource->claimed = true;
    }
    return WEIR_OK;
}

weir_status weir__plan_claim_new_buffers(weir__plan *plan, uint64_t first_new_buffer, weir_error *error) {
    uint64_t owner = weir__new_owner_id();
    for (weir__resource *resource = plan->buffers; resource; resource = resource->next_buffer) {
        if (!needs_claim(resource)) continue;
        resource->inherited = resource->buffer->serial < first_new_buffer;
        if (resource->inherited) continue;
        weir_status status = weir__claim(resource->buffer, owner, resource->written);
        if (status) return weir__refuse_access(resource->first_step, resource, status, error);
        resource->claimed = true;
    }
    return WEIR_OK;
}

void weir__plan_unclaim(weir__plan *plan) {
    for (weir__resource *resource = plan->buffers; resource; resource = resource->next_buffer) {
        if (resource->claimed) weir__unclaim(resource->buffer, resource->written);
        resource->claimed = false;
    }
}
