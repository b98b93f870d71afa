#include "async/sched/group.h"

#include "async/sched/issue.h"
#include "async/sched/step.h"
#include "async/sched/validity.h"

static bool link_member(weir__step *lead, weir__step *member) {
    bool follows_a_member = false;
    for (const weir__edge *edge = member->in; edge; edge = edge->next_in) {
        bool is_within = weir__is_within_group(edge, lead->node);
        /* A join within the group may stand for steps outside it. */
        if (weir__awaits_retirement(edge) && (!is_within || edge->from->kind == &weir__join_step))
            lead->after_retirement = true;
        if (is_within)
            follows_a_member = true;
        else if (!weir__add_edge(edge->from, lead, 0))
            return false;
    }
    /* An event may guard the host memory that it reads. */
    if (member->after_retirement && member->plan->has_event_waits) lead->after_retirement = true;
    return follows_a_member || weir__add_edge(lead, member, 0);
}

bool weir__group_link(weir__step *lead) {
    const weir__step *end = weir__group_end(lead);
    lead->node = lead->plan->grouped_steps;
    for (weir__step *member = lead->next; member != end; member = member->next) {
        member->node = ++lead->plan->grouped_steps;
        if (!link_member(lead, member)) return false;
    }
    return true;
}

bool weir__group_is_all_valid(const weir__step *lead) {
    const weir__step *end = weir__group_end(lead);
    for (const weir__step *member = lead->next; member != end; member = member->next)
        if (member->host_input_missing || weir__touches_anything_invalid(member)) return false;
    return true;
}

void weir__group_dissolve(weir__step *lead) {
    lead->kind = &weir__empty_step;
}

bool weir__group_dissolve_in_order(weir__step *lead, const weir__step_kind *kind) {
    weir__step *last = ((weir__group *)lead->state)->last, *heir = weir__step_new(lead->plan, kind, 0);
    if (!heir) return false;
    for (weir__step *member = lead->next; member != last; member = member->next)
        if (!weir__add_edge(member, member->next, 0)) return false;
    if (!weir__add_edge(last, heir, 0)) return false;
    heir->op = lead->op;
    heir->state = lead->state;
    weir__list_init(&heir->link);
    weir__step_list_insert(&lead->plan->steps, last, heir);
    weir__run_of(lead)->unretired_steps++;
    weir__scheduler_of(lead)->pending_steps++;
    weir__group_dissolve(lead);
    return true;
}

void weir__group_cover(weir__step *lead) {
    const weir__step *end = weir__group_end(lead);
    for (weir__step *member = lead->next; member != end; member = member->next) {
        member->covered = true;
        member->after_retirement = false; /* the lead keeps the order of the host's work */
        weir__step_try_unblock(member);
        weir__issue_with(member, lead);
    }
}

cu_address weir__borrow_staging(const weir__step *lead, size_t bytes) {
    return weir__staging_try_take(&weir__scheduler_of(lead)->staging, bytes);
}

void weir__return_staging(const weir__step *lead, size_t bytes, cu_address block) {
    weir__staging_give(&weir__scheduler_of(lead)->staging, bytes, block);
}

weir__block *weir__borrow_arena(const weir__step *lead, size_t bytes) {
    return weir__take_spare_block(&weir__run_of(lead)->temps[lead->context_index], bytes);
}

void weir__return_arena(const weir__step *lead, weir__block *arena) {
    weir__give_back_block(&weir__run_of(lead)->temps[lead->context_index], &arena);
}
