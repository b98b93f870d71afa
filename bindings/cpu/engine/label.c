#include "bindings/cpu/engine/label.h"

#include "bindings/cpu/engine/lock.h"

#include <stdlib.h>
#include <string.h>

typedef struct pattern_entry {
    struct pattern_entry *next;
    char pattern[];
} pattern_entry;

static pattern_entry *holds, *failures;
static _Thread_local const char *thread_label;

void weir__cpu_set_label(const char *label) {
    thread_label = label;
}

const char *weir__cpu_label(void) {
    return thread_label;
}

static bool matches(const char *pattern, const char *label) {
    if (strcmp(pattern, label) == 0) return true;
    size_t length = strlen(pattern);
    const char *component = label;
    for (;;) {
        const char *end = strchrnul(component, '/');
        if ((size_t)(end - component) == length && memcmp(component, pattern, length) == 0) return true;
        if (!*end) return false;
        component = end + 1;
    }
}

/* Returns the link to the first entry that matches, or NULL. */
static pattern_entry **find_match(pattern_entry **list, const char *label) {
    WEIR__ASSERT(weir__cpu_holds_lock());
    if (!label) return NULL;
    for (pattern_entry **link = list; *link; link = &(*link)->next)
        if (matches((*link)->pattern, label)) return link;
    return NULL;
}

static bool add_entry(pattern_entry **list, const char *pattern) {
    WEIR__ASSERT(weir__cpu_holds_lock());
    size_t size = strlen(pattern) + 1;
    pattern_entry *entry = malloc(sizeof *entry + size);
    if (!entry) return false;
    memcpy(entry->pattern, pattern, size);
    entry->next = *list;
    *list = entry;
    return true;
}

static void remove_entry(pattern_entry **link) {
    WEIR__ASSERT(weir__cpu_holds_lock());
    pattern_entry *entry = *link;
    *link = entry->next;
    free(entry);
}

bool weir__cpu_add_hold(const char *pattern) {
    return add_entry(&holds, pattern);
}

void weir__cpu_remove_holds(const char *pattern) {
    pattern_entry **link = &holds;
    while (*link) {
        if (strcmp((*link)->pattern, pattern) == 0)
            remove_entry(link);
        else
            link = &(*link)->next;
    }
}

bool weir__cpu_is_held(const char *label) {
    return find_match(&holds, label) != NULL;
}

bool weir__cpu_add_label_failure(const char *pattern) {
    return add_entry(&failures, pattern);
}

bool weir__cpu_take_label_failure(const char *label) {
    pattern_entry **link = find_match(&failures, label);
    if (!link) return false;
    remove_entry(link);
    return true;
}

void weir__cpu_clear_patterns(void) {
    while (holds) remove_entry(&holds);
    while (failures) remove_entry(&failures);
}
