/* Which ready task runs next. Without a seed, the oldest of the most urgent. With one, any of them: the
 * point is to find the order in which a missing dependency gives a wrong result. */
#include "bindings/cpu/engine/label.h"
#include "bindings/cpu/engine/task.h"

enum {
    CHOICE_WINDOW = 16, /* Bounds the cost of a choice. Tasks join at either end, so any can be first. */
    MAX_DELAY_NS = 100 * 1000,
    MAX_STARVATION = 64, /* In tasks that overtake the lane. */
    PILE_UP_ODDS = 2,
    STARVATION_ODDS = 8,
};

typedef struct {
    weir__cpu_task *first, *last;
} task_queue;

static task_queue ready[CPU_PRIORITY_COUNT], held;

static struct shuffle {
    bool seeded;
    uint64_t random_state;
    bool busy; /* A task has been ready ever since the last chance to pile up. */
    uint64_t piling_until;
    const void *starved_lane;
    uint64_t starved_turns, starved_until;
} shuffle;

/* SplitMix64, which is as good from the seeds 1, 2, 3 as from any. */
static uint64_t random_below(uint64_t limit) {
    uint64_t bits = shuffle.random_state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (bits ^ (bits >> 31)) % limit;
}

static bool one_in(uint64_t odds) {
    return random_below(odds) == 0;
}

/* In both, a `previous` of NULL means the front. */
static void insert_after(task_queue *queue, weir__cpu_task *previous, weir__cpu_task *task) {
    weir__cpu_task **link = previous ? &previous->next : &queue->first;
    task->next = *link;
    *link = task;
    if (!task->next) queue->last = task;
}

static weir__cpu_task *remove_after(task_queue *queue, weir__cpu_task *previous) {
    weir__cpu_task **link = previous ? &previous->next : &queue->first;
    weir__cpu_task *task = *link;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): callers pass a place that has a task. */
    *link = task->next;
    if (!task->next) queue->last = previous;
    return task;
}

static task_queue *most_urgent_queue(void) {
    for (int urgency = CPU_PRIORITY_COUNT - 1; urgency >= 0; urgency--)
        if (ready[urgency].first) return &ready[urgency];
    return NULL;
}

/* Returns NULL if only the starved lane has work. */
static weir__cpu_task *remove_at_random(task_queue *queue) {
    weir__cpu_task *before[CHOICE_WINDOW], *previous = NULL;
    size_t count = 0;
    for (weir__cpu_task *task = queue->first; task && count < CHOICE_WINDOW; task = task->next) {
        if (task->lane != shuffle.starved_lane) before[count++] = previous;
        previous = task;
    }
    return count ? remove_after(queue, before[random_below(count)]) : NULL;
}

/* Random choice alone would change little, because workers keep up with the caller and seldom have two tasks
 * to choose from. So work is left to pile up, and lanes are made to fall behind. */
static weir__cpu_task *remove_shuffled(task_queue *queue, uint64_t *retry_at) {
    uint64_t now = weir__cpu_now();
    if (!shuffle.busy && one_in(PILE_UP_ODDS)) shuffle.piling_until = now + random_below(MAX_DELAY_NS);
    shuffle.busy = true;
    if (now < shuffle.piling_until) {
        *retry_at = shuffle.piling_until;
        return NULL;
    }

    if (!shuffle.starved_lane && one_in(STARVATION_ODDS)) {
        shuffle.starved_lane = queue->first->lane;
        shuffle.starved_turns = 1 + random_below(MAX_STARVATION);
        shuffle.starved_until = now + random_below(MAX_DELAY_NS);
    }
    weir__cpu_task *task = remove_at_random(queue);
    if (!task && now < shuffle.starved_until) {
        *retry_at = shuffle.starved_until;
        return NULL;
    }
    if (shuffle.starved_lane && (!task || --shuffle.starved_turns == 0)) shuffle.starved_lane = NULL;
    return task ? task : remove_after(queue, NULL);
}

void weir__cpu_make_ready(weir__cpu_task *task) {
    /* Priority is only a hint to a GPU, so a seed ignores it. */
    task_queue *queue = &ready[shuffle.seeded ? 0 : task->urgency];
    bool at_front = shuffle.seeded && one_in(2);
    insert_after(queue, at_front ? NULL : queue->last, task);
}

bool weir__cpu_any_ready(void) {
    return most_urgent_queue() != NULL;
}

weir__cpu_task *weir__cpu_take_ready(uint64_t *retry_at) {
    for (task_queue *queue; (queue = most_urgent_queue());) {
        weir__cpu_task *task = shuffle.seeded ? remove_shuffled(queue, retry_at) : remove_after(queue, NULL);
        if (!task || task->device->fault || !weir__cpu_is_held(task->label)) return task;
        insert_after(&held, held.last, task);
    }
    shuffle.busy = false;
    return NULL;
}

void weir__cpu_review_held(void) {
    while (held.first) weir__cpu_make_ready(remove_after(&held, NULL));
}

void weir__cpu_seed_order(uint64_t seed) {
    shuffle = (struct shuffle){.seeded = seed != 0, .random_state = seed};
}

bool weir__cpu_order_is_seeded(void) {
    return shuffle.seeded;
}
