#include "bindings/cpu/engine/ready_queue.h"

#include "bindings/cpu/engine/context.h"
#include "bindings/cpu/engine/device_limits.h"
#include "bindings/cpu/engine/label.h"

enum {
    MAX_CANDIDATES = 16, /* Bounds the cost of a choice. Tasks join at either end, so any can be first. */
    MAX_DELAY_NS = 100 * 1000,
    MAX_OVERTAKES = 64, /* How many tasks may run ahead of a starved group. */
    PAUSE_ODDS = 2,
    STARVATION_ODDS = 8,
};

typedef struct {
    weir__cpu_task *first, *last;
} task_queue;

static task_queue ready[CPU_PRIORITY_COUNT], held;

static struct shuffle {
    bool seeded;
    uint64_t random_state;
    bool pause_decided; /* There is one chance of a pause each time that the queue stops being empty. */
    uint64_t paused_until;
    const void *starved_group; /* NULL if there is none. */
    uint64_t overtakes_left, starved_until;
} shuffle;

/* SplitMix64, which is as good from the seeds 1, 2, 3 as from any. */
static uint64_t random_below(uint64_t limit) {
    shuffle.random_state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = shuffle.random_state;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (bits ^ (bits >> 31)) % limit;
}

static bool one_in(uint64_t odds) {
    return random_below(odds) == 0;
}

/* In both, a `previous` of NULL means the front. */
static void insert_after(task_queue *queue, weir__cpu_task *previous, weir__cpu_task *task) {
    WEIR__ASSERT(weir__cpu_holds_lock());
    WEIR__ASSERT((queue->first == NULL) == (queue->last == NULL));
    weir__cpu_task **link = previous ? &previous->next_in_queue : &queue->first;
    task->next_in_queue = *link;
    *link = task;
    if (!task->next_in_queue) queue->last = task;
}

static weir__cpu_task *remove_after(task_queue *queue, weir__cpu_task *previous) {
    WEIR__ASSERT(weir__cpu_holds_lock());
    weir__cpu_task **link = previous ? &previous->next_in_queue : &queue->first;
    weir__cpu_task *task = *link;
    WEIR__ASSERT(task && task->state == CPU_TASK_QUEUED);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `previous` is never the last task. */
    *link = task->next_in_queue;
    if (!task->next_in_queue) queue->last = previous;
    return task;
}

static task_queue *highest_priority_queue(void) {
    for (int level = CPU_PRIORITY_COUNT - 1; level >= 0; level--)
        if (ready[level].first) return &ready[level];
    return NULL;
}

/* Returns NULL if only the starved group has work. */
static weir__cpu_task *remove_at_random(task_queue *queue) {
    weir__cpu_task *before_candidate[MAX_CANDIDATES], *previous = NULL;
    size_t count = 0;
    for (weir__cpu_task *task = queue->first; task && count < MAX_CANDIDATES; task = task->next_in_queue) {
        if (task->group != shuffle.starved_group) before_candidate[count++] = previous;
        previous = task;
    }
    if (!count) return NULL;
    return remove_after(queue, before_candidate[random_below(count)]);
}

/* Random choice alone would change little, because workers keep up with the caller and seldom have two tasks
 * to choose from. So the queue sometimes pauses to let work pile up, and sometimes starves one group. */
static weir__cpu_task *remove_shuffled(task_queue *queue, uint64_t *retry_at) {
    uint64_t now = weir__cpu_now();
    if (!shuffle.pause_decided && one_in(PAUSE_ODDS)) shuffle.paused_until = now + random_below(MAX_DELAY_NS);
    shuffle.pause_decided = true;
    if (now < shuffle.paused_until) {
        *retry_at = shuffle.paused_until;
        return NULL;
    }

    if (!shuffle.starved_group && one_in(STARVATION_ODDS)) {
        shuffle.starved_group = queue->first->group;
        shuffle.overtakes_left = 1 + random_below(MAX_OVERTAKES);
        shuffle.starved_until = now + random_below(MAX_DELAY_NS);
    }
    weir__cpu_task *task = remove_at_random(queue);
    if (task) {
        if (shuffle.starved_group && --shuffle.overtakes_left == 0) shuffle.starved_group = NULL;
        return task;
    }
    if (now < shuffle.starved_until) {
        *retry_at = shuffle.starved_until;
        return NULL;
    }
    shuffle.starved_group = NULL;
    return remove_after(queue, NULL);
}

static void insert_ready(weir__cpu_task *task) {
    /* Priority is only a hint to a GPU, so a seed ignores it. */
    task_queue *queue = &ready[shuffle.seeded ? 0 : task->priority_level];
    bool at_front = shuffle.seeded && one_in(2);
    insert_after(queue, at_front ? NULL : queue->last, task);
}

void weir__cpu_make_ready(weir__cpu_task *task) {
    WEIR__ASSERT(task->state == CPU_TASK_IDLE);
    WEIR__ASSERT(task->priority_level < CPU_PRIORITY_COUNT);
    task->state = CPU_TASK_QUEUED;
    insert_ready(task);
}

bool weir__cpu_any_ready(void) {
    return highest_priority_queue() != NULL;
}

weir__cpu_task *weir__cpu_take_ready(uint64_t *retry_at) {
    for (task_queue *queue = highest_priority_queue(); queue; queue = highest_priority_queue()) {
        weir__cpu_task *task = shuffle.seeded ? remove_shuffled(queue, retry_at) : remove_after(queue, NULL);
        if (!task) return NULL;
        if (task->context->fault || !weir__cpu_is_held(task->label)) {
            task->state = CPU_TASK_TAKEN;
            return task;
        }
        insert_after(&held, held.last, task);
    }
    shuffle.pause_decided = false;
    return NULL;
}

void weir__cpu_requeue_held(void) {
    while (held.first) insert_ready(remove_after(&held, NULL));
}

void weir__cpu_seed_order(uint64_t seed) {
    WEIR__ASSERT(weir__cpu_holds_lock());
    shuffle = (struct shuffle){.seeded = seed != 0, .random_state = seed};
}

bool weir__cpu_order_is_seeded(void) {
    return shuffle.seeded;
}
