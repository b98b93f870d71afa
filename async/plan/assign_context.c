/* Which context each step runs on. A launch, a replay or a record has no choice, and draws its temps to it.
 * Once all of those are known, every other step goes where its first device buffer is. */
#include "async/plan/lower.h"

#define REFUSE(...) WEIR__INVALID(&lowering->error, __VA_ARGS__)

int weir__find_site(const weir__contexts *contexts, const weir_context *context) {
    for (size_t site = 0; contexts && site < contexts->count; site++)
        if (contexts->at[site] == context) return (int)site;
    return -1;
}

int weir__site_in(const weir__plan *plan, weir_context *context) {
    weir__contexts *contexts = plan->several;
    int site = weir__find_site(contexts, context);
    if (site >= 0 || !plan->dry_run || context->driver != plan->context->driver ||
        contexts->count == WEIR__MAX_CONTEXTS)
        return site;
    contexts->at[contexts->count] = context;
    return (int)contexts->count++;
}

weir_status weir__locate_next(weir__lowering *lowering, weir_context *context, const char *what,
                              const char *thing) {
    const weir__plan *plan = lowering->plan;
    if (context != plan->context && weir__site_in(plan, context) < 0)
        return REFUSE("%s: the %s belongs to another context%s", what, thing,
                      plan->dry_run ? "" : ", which has not been added to the runtime");
    if (plan->several) lowering->on = context;
    return WEIR_OK;
}

static void draw_temp(weir__resource *resource, uint8_t site) {
    if (resource->kind != WEIR__TEMP || resource->located) return;
    resource->located = true;
    resource->site = site;
}

static bool is_somewhere(const weir__resource *resource) {
    return resource->located || resource->kind == WEIR__PINNED;
}

weir_status weir__locate_operand(weir__lowering *lowering, weir__resource *resource, const char *role) {
    int site = weir__find_site(lowering->plan->several, lowering->on);
    draw_temp(resource, (uint8_t)site);
    if (!is_somewhere(resource) || resource->site == site) return WEIR_OK;
    return REFUSE("'%s' %s context %d of the runtime, but this runs on context %d; copy it there first", role,
                  resource->kind == WEIR__TEMP ? "is a temp that lives on" : "belongs to", resource->site,
                  site);
}

static weir_status keep_at_home(weir__lowering *lowering, const weir__step *step, uint8_t site) {
    weir__plan *plan = lowering->plan;
    if (!plan->confined) plan->home = site;
    plan->confined = true;
    if (site == plan->home) return WEIR_OK;
    if (!plan->freezing)
        return REFUSE("%s runs on context %d of the runtime, but the run is pinned to a stream of context %d",
                      weir__step_name(step), site, plan->home);
    return WEIR__FAIL(
        &lowering->error, WEIR_ERR_UNSUPPORTED,
        "%s: the op spans contexts %d and %d, but a graph runs on one; freeze each context's part, "
        "and submit the replays with the copies between them",
        weir__step_name(step), plan->home, site);
}

weir_status weir__locate_step(weir__lowering *lowering, weir__step *step) {
    if ((step->located = lowering->on))
        step->site = (uint8_t)weir__find_site(lowering->plan->several, lowering->on);
    lowering->on = NULL;
    if (!lowering->plan->freezing) return WEIR_OK;
    weir_status status = step->located ? keep_at_home(lowering, step, step->site) : WEIR_OK;
    for (uint32_t i = 0; !status && i < step->access_count; i++)
        if (is_somewhere(step->accesses[i].resource))
            status = keep_at_home(lowering, step, step->accesses[i].resource->site);
    return status;
}

/* A graph that nothing else ties to a context goes where a slot's default is. */
static void follow_defaults(weir__plan *plan) {
    for (const weir__resource *slot = plan->resources; slot && !plan->confined; slot = slot->next) {
        const weir_buffer *fallback =
            slot->kind == WEIR__SLOT && slot->buffer ? slot->buffer->slot_default : NULL;
        if (!fallback) continue;
        int site = weir__find_site(plan->several, fallback->root->context);
        if ((plan->confined = site >= 0)) plan->home = (uint8_t)site;
    }
}

static void follow_buffers(weir__step *step, bool or_go_home) {
    if (step->located || !weir__is_for_device(step)) return;
    const weir__access *first = step->accesses, *end = first + step->access_count, *found = first;
    while (found < end && !found->resource->located) found++;
    if (found == end && !or_go_home) return;
    /* Any context can copy or fill pinned memory, but its own is the better place. */
    if (found == end && !step->plan->confined)
        for (found = first; found < end && !is_somewhere(found->resource);) found++;
    step->located = true;
    step->site = found < end ? found->resource->site : step->plan->home;
    for (const weir__access *access = first; access < end; access++) draw_temp(access->resource, step->site);
}

weir_status weir__locate_rest(weir__lowering *lowering) {
    weir__plan *plan = lowering->plan;
    if (plan->freezing) {
        follow_defaults(plan);
        return WEIR_OK;
    }
    for (weir__step *step = plan->steps.first; step; step = step->next) follow_buffers(step, false);
    for (weir__step *step = plan->steps.first; step; step = step->next) {
        follow_buffers(step, true);
        if (plan->confined && step->located && keep_at_home(lowering, step, step->site)) break;
    }
    for (weir__resource *resource = plan->resources; resource; resource = resource->next)
        draw_temp(resource, plan->home);
    return lowering->error.status;
}
