#include "async/plan/add_step.h"

#include "async/plan/assign_context.h"
#include "async/plan/uninitialized.h"

static void push_tail(weir__lowering *lowering, weir__step *step) {
    step->next_tail = lowering->at.tails;
    lowering->at.tails = step;
}

static inline weir__step *append(weir__lowering *lowering, const weir__step_kind *kind, size_t max_accesses) {
    weir__lowering_position *at = &lowering->at;
    weir__step *step = weir__step_new(lowering->plan, kind, max_accesses);
    if (!step || (at->after && !weir__add_edge(at->after, step, 0))) {
        weir__no_memory(&lowering->error);
        return NULL;
    }
    weir__expect_later_step(step);
    step->label = at->scope->label;
    weir__step_list_insert(at->steps, at->steps->last, step);
    return step;
}

static bool reads_host_memory(const weir__step *step) {
    for (uint32_t i = 0; i < step->access_count; i++)
        if (step->accesses[i].resource->kind == WEIR__HOST && step->accesses[i].mode & WEIR__READ)
            return true;
    return false;
}

weir__step *weir__add_step_with_state(weir__lowering *lowering, const weir__step_kind *kind,
                                      const weir_device_op *op, const weir__access *accesses, size_t count,
                                      void *state) {
    const weir__plan *plan = lowering->plan;
    if (weir__is_freezing(plan) && !kind->freezable) {
        weir_fail(&lowering->error, WEIR_ERR_UNSUPPORTED,
                  "%s cannot be frozen: it needs the host while it runs", kind->name);
        return NULL;
    }
    if (lowering->at.steps->count >= WEIR__MAX_OP_SIZE) {
        weir__op_too_large(&lowering->error);
        return NULL;
    }
    const weir__declared_uses *declared = lowering->at.scope->declared;
    weir__step *step = append(lowering, kind, count + (declared ? declared->count : 0));
    if (!step) return NULL;
    step->state = state;
    step->op = op;
    weir__step_add_accesses(step, accesses, count);
    if (declared) weir__step_add_accesses(step, declared->accesses, declared->count);
    if (plan->contexts && weir__assign_step_context(lowering, step)) return NULL;
    if (plan->has_temps && weir__check_temps(lowering, step)) return NULL;
    /* An event may guard host memory. The host reads that when the step is issued, so no stream can order it.
     */
    if (plan->has_event_waits && reads_host_memory(step)) step->after_retirement = true;
    push_tail(lowering, step);
    return step;
}

weir__step *weir__add_step(weir__lowering *lowering, const weir__step_kind *kind, const weir_device_op *op,
                           const weir__access *accesses, size_t count, size_t state_bytes) {
    void *state = NULL;
    if (state_bytes) {
        state = weir__lower_alloc(lowering, state_bytes);
        if (!state) return NULL;
        memset(state, 0, state_bytes);
    }
    return weir__add_step_with_state(lowering, kind, op, accesses, count, state);
}

weir__step *weir__join_tails(weir__lowering *lowering, const weir__step *base) {
    weir__lowering_position *at = &lowering->at;
    WEIR__ASSERT(at->tails != base); /* every op has a step */
    if (at->tails->next_tail == base) return at->tails;
    weir__step *join = append(lowering, &weir__empty_step, 0);
    if (!join) return NULL;
    for (; at->tails != base; at->tails = at->tails->next_tail) {
        if (!weir__add_edge(at->tails, join, 0)) {
            weir__no_memory(&lowering->error);
            return NULL;
        }
    }
    push_tail(lowering, join);
    return join;
}
