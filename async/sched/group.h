/* A group is a range of a plan's steps whose device work can be done by one step before them, its lead. The
 * members stay in the plan, so order, validity and cancels work as they do without a lead. If the lead cannot
 * do their work when its turn comes, it dissolves the group, and they run one by one.
 *
 * A lead's kind calls these in this order, on the loop's thread. */
#pragma once

#include "async/sched/kind.h"

/* The state of a lead starts with this. */
typedef struct {
    weir__host_work work;
    weir__step *last; /* its members are the steps after it, up to this one */
} weir__group;

static inline weir__step *weir__group_end(const weir__step *lead) {
    return ((const weir__group *)lead->state)->last->next;
}

/* The steps of groups are numbered, in `node`, upwards from `base`. This says whether an edge to a member
 * comes from another member. */
static inline bool weir__is_within_group(const weir__edge *edge, uint32_t base) {
    return edge->from->plan == edge->to->plan && edge->from->node > base;
}

/* Whether the step at the edge's end cannot be issued until the other has retired. */
static inline bool weir__awaits_retirement(const weir__edge *edge) {
    return edge->to->after_retirement && (edge->flags & WEIR__EDGE_HOST || edge->from->writes_host_late);
}

/* For a plan that has been ordered but has not begun. Puts the lead after all that its members follow, and
 * them after it. False if host memory has run out; then the lead must not launch. The scheduler calls it for
 * the groups that lowering has made. */
bool weir__group_link(weir__step *lead);

/* In `prepare`: whether no member has anything to do with invalid bytes, which it would have to check itself.
 */
bool weir__group_is_all_valid(const weir__step *lead);

/* The lead becomes an empty step, so its kind is not called again, not even to release. In `prepare`, return
 * false after this. */
void weir__group_dissolve(weir__step *lead);

/* The same, for a lead that keeps the memory of its members' temps. They run in program order, as temps may
 * share that memory. After them comes a new step of this kind, with the lead's op and state, to release it.
 * False if host memory has run out; then the lead is as it was. */
bool weir__group_dissolve_in_order(weir__step *lead, const weir__step_kind *kind);

/* In `issued`: gives each member the lead's fence. The lead's `finish` then does the members' host work. */
void weir__group_cover(weir__step *lead);

/* These lend memory to a lead that is about to be issued, but only what no other step has to wait for. They
 * never wait themselves, and return 0 or NULL instead. The pool then grows off the loop, if it has room. */
cu_address weir__borrow_staging(const weir__step *lead, size_t bytes);
void weir__return_staging(const weir__step *lead, size_t bytes, cu_address block);
weir__block *weir__borrow_arena(const weir__step *lead, size_t bytes);
void weir__return_arena(const weir__step *lead, weir__block *arena);
