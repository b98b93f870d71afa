/* Which lane a step goes on. Nobody knows how long a kernel will take, so by default work goes only behind
 * what it has to wait for anyway, or behind its own run. Anything else waits on the host for an idle lane. */
#include "async/sched/run.h"

/* The driver blocks a launch when 1,021 items are queued, and one step can add a wait for each other lane. */
enum { MAX_QUEUE = 512 };
/* It blocks as well at 56 blocking events. Each point of a timeline may have one, and two streams may share
 * a hardware queue. */
enum { MAX_POINTS = 24 };

bool weir__lane_has_room(const weir__lane *lane) {
    return weir__timeline_depth(&lane->timeline) < MAX_QUEUE && lane->timeline.points.count < MAX_POINTS;
}

static weir__lane *if_room(weir__lane *lane, weir__link **queue) {
    if (weir__lane_has_room(lane)) return lane;
    *queue = &lane->backlog;
    return NULL;
}

static weir__lane *ask_program(weir__step *step, const weir__level *level, weir__link **queue) {
    const weir_runtime_options *options = &step->plan->runtime->options;
    size_t queued[WEIR__MAX_STREAMS];
    for (size_t i = 0; i < level->count; i++) queued[i] = weir__timeline_depth(&level->lanes[i]->timeline);
    size_t choice =
        options->choose_stream(options->data, step->label ? step->label : "", queued, level->count);
    if (choice < level->count) return if_room(level->lanes[choice], queue);
    weir_error error = {0};
    weir_fail(&error, WEIR_ERR_INVALID, "the policy chose stream %zu, expected one below %zu", choice,
              level->count);
    weir__step_fail(step, &error);
    return NULL;
}

/* A lane that ends with one of the step's predecessors. `*blocked` says whether any is still on the device.
 */
static weir__lane *lane_to_continue(const weir__step *step, int priority, bool *blocked) {
    for (const weir__edge *edge = step->in; edge; edge = edge->next_in) {
        const weir__fence *fence = weir__pending_fence(edge);
        if (!fence) continue;
        *blocked = true;
        weir__lane *lane = weir__lane_of(*fence);
        if (fence->sequence == lane->timeline.issued && lane->priority == priority) return lane;
    }
    return NULL;
}

static weir__lane *by_default(weir__step *step, weir__level *level, weir__link **queue) {
    const weir__run *root = weir__root_of(step);
    const weir__run *waiting = WEIR__FIRST(&level->starved, weir__run, queue);
    bool blocked = false;
    weir__lane *chain = lane_to_continue(step, (int)root->priority, &blocked);
    /* An endless chain of submissions must not keep its lane from one that came before it. */
    bool jumps_queue = waiting && waiting->root->plan.serial < root->plan.serial;
    if (chain && (chain->serial == root->plan.serial || !jumps_queue)) return if_room(chain, queue);

    /* A step that would only wait there leaves the last idle lane for one that can run. */
    size_t to_leave = blocked && level->count > 1;
    weir__lane *idle = NULL, *own = NULL;
    for (size_t i = 0; i < level->count; i++) {
        weir__lane *lane = level->lanes[i];
        if (lane->timeline.passed == lane->timeline.issued) {
            if (!idle) idle = lane;
            if (!to_leave--) return idle;
        } else if (lane->serial == root->plan.serial && weir__lane_has_room(lane)) {
            if (!own || weir__timeline_depth(&lane->timeline) < weir__timeline_depth(&own->timeline))
                own = lane;
        }
    }
    if (blocked) {
        weir__step_wait_for_device(step);
        return NULL;
    }
    if (own && !waiting) return own;
    *queue = &level->starved;
    return NULL;
}

/* A step waits on the host for work on other contexts. An event would be quicker, but nothing promises that a
 * stream ever gets past one whose context has faulted. */
static bool waits_for_other_site(weir__step *step) {
    bool settled = weir__has_device_work(step); /* any other step goes where its predecessors are */
    if (!settled) step->site = step->plan->home;
    settled |= step->plan->confined;
    for (const weir__edge *edge = step->in; edge; edge = edge->next_in) {
        const weir__fence *fence = weir__pending_fence(edge);
        if (!fence) continue;
        if (!settled) step->site = weir__lane_of(*fence)->site;
        settled = true;
        if (weir__lane_of(*fence)->site != step->site) return weir__step_wait_for_device(step);
    }
    return false;
}

/* A policy picks a lane of the first context for a whole run. This is the same one of another's pool. */
static weir__lane *counterpart(const weir_runtime *runtime, const weir__lane *lane,
                               const weir__level *level) {
    size_t index = 0;
    while (runtime->sites[0]->levels[lane->priority].lanes[index] != lane) index++;
    return level->lanes[index];
}

weir__lane *weir__place(weir__step *step, weir__link **queue) {
    weir_runtime *runtime = step->plan->runtime;
    if (runtime->several && waits_for_other_site(step)) return NULL;
    const weir__run *root = weir__root_of(step);
    weir__level *level = &runtime->sites[step->site]->levels[root->priority];
    if (root->lane)
        return if_room(root->lane->site == step->site ? root->lane : counterpart(runtime, root->lane, level),
                       queue);
    return runtime->options.choose_stream ? ask_program(step, level, queue) : by_default(step, level, queue);
}
