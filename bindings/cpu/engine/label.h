/* Labels name work, so that a test can hold it back or make it fail.
 *
 * A label is a path such as "outer/inner", or NULL. A pattern matches a label if it equals the whole path or
 * any one component. Patterns are copied; adding one returns false with no memory. */
#pragma once

#include <stdbool.h>

/* The label for the work that this thread adds. It is borrowed, not copied. These two need no lock. */
void weir__cpu_set_label(const char *label);
const char *weir__cpu_label(void);

/* After a hold is removed, call weir__cpu_requeue_held(). */
bool weir__cpu_add_hold(const char *pattern);
void weir__cpu_remove_holds(const char *pattern);
bool weir__cpu_is_held(const char *label);

/* Each pattern fails one call: taking it returns true and removes it. */
bool weir__cpu_add_label_failure(const char *pattern);
bool weir__cpu_take_label_failure(const char *label);

/* Removes every hold and failure. */
void weir__cpu_clear_patterns(void);
