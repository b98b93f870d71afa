#include "bindings/cpu/api/control.h"

#include "bindings/cpu/engine/label.h"
#include "bindings/cpu/engine/task.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_MEMORY_SIZE ((size_t)16 << 30)

typedef struct pattern {
    struct pattern *next;
    char text[];
} pattern;

static pattern *holds, *failures;
static _Atomic uint64_t calls_until_failure;
static atomic_size_t memory_size, live_objects;
static _Thread_local const char *thread_label;
static _Thread_local uint64_t thread_stalls;

static bool matches(const char *text, const char *label) {
    if (strcmp(text, label) == 0) return true;
    size_t length = strlen(text);
    for (const char *component = label;;) {
        const char *end = strchrnul(component, '/');
        if ((size_t)(end - component) == length && memcmp(component, text, length) == 0) return true;
        if (!*end) return false;
        component = end + 1;
    }
}

/* Returns the link to the first pattern that matches, or NULL. */
static pattern **find_match(pattern **list, const char *label) {
    if (!label) return NULL;
    for (pattern **link = list; *link; link = &(*link)->next)
        if (matches((*link)->text, label)) return link;
    return NULL;
}

static void remove_pattern(pattern **link) {
    pattern *removed = *link;
    *link = removed->next;
    free(removed);
}

/* Returns false in a forked child, where no work runs and there is nothing to control. */
static bool begin_change(void) {
    if (weir__cpu_forked()) return false;
    weir__cpu_lock();
    return true;
}

/* Any change may let more work run. */
static void end_change(void) {
    weir__cpu_review_held();
    weir__cpu_summon_worker();
    weir__cpu_unlock();
}

static bool add_pattern(pattern **list, const char *text) {
    if (!begin_change()) return true;
    size_t size = strlen(text) + 1;
    pattern *added = malloc(sizeof *added + size);
    if (added) {
        memcpy(added->text, text, size);
        added->next = *list;
        *list = added;
    }
    end_change();
    return added != NULL;
}

void weir__cpu_set_seed(uint64_t seed) {
    if (!begin_change()) return;
    weir__cpu_seed_order(seed);
    end_change();
}

bool weir__cpu_hold(const char *label) {
    return add_pattern(&holds, label);
}

void weir__cpu_let_go(const char *label) {
    if (!begin_change()) return;
    for (pattern **link = &holds; *link;) {
        if (strcmp((*link)->text, label) == 0)
            remove_pattern(link);
        else
            link = &(*link)->next;
    }
    end_change();
}

bool weir__cpu_fail_label(const char *label) {
    return add_pattern(&failures, label);
}

bool weir__cpu_fail_call(uint64_t nth) {
    return atomic_exchange(&calls_until_failure, nth) != 0;
}

void weir__cpu_set_memory(size_t bytes) {
    memory_size = bytes;
}

void weir__cpu_reset_controls(void) {
    calls_until_failure = 0;
    memory_size = 0;
    if (!begin_change()) return;
    weir__cpu_seed_order(0);
    while (holds) remove_pattern(&holds);
    while (failures) remove_pattern(&failures);
    end_change();
}

uint64_t weir__cpu_stalls(void) {
    return thread_stalls;
}

size_t weir__cpu_live_objects(void) {
    return live_objects;
}

void weir__cpu_set_label(const char *label) {
    thread_label = label;
}

const char *weir__cpu_label(void) {
    return thread_label;
}

bool weir__cpu_is_held(const char *label) {
    return find_match(&holds, label) != NULL;
}

bool weir__cpu_take_label_failure(const char *label) {
    pattern **link = find_match(&failures, label);
    if (link) remove_pattern(link);
    return link != NULL;
}

bool weir__cpu_take_call_failure(void) {
    uint64_t left = calls_until_failure;
    while (left)
        if (atomic_compare_exchange_weak(&calls_until_failure, &left, left - 1)) return left == 1;
    return false;
}

size_t weir__cpu_memory_size(void) {
    size_t bytes = memory_size;
    return bytes ? bytes : DEFAULT_MEMORY_SIZE;
}

void weir__cpu_count_stall(void) {
    thread_stalls++;
}

void weir__cpu_count_created(void) {
    live_objects++;
}

void weir__cpu_count_released(void) {
    live_objects--;
}
