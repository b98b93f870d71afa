/* The provider's side of cpu_control.h: where it asks what a test wants, and keeps the counts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* This thread's label, or NULL. They need no lock. */
void weir__cpu_set_label(const char *label);
const char *weir__cpu_label(void);

/* A label is a path such as "outer/inner", or NULL. It matches as a whole or by any one component. */
bool weir__cpu_is_held(const char *label);

/* Whether the caller is to fail. A failure that is taken is used up. */
bool weir__cpu_take_label_failure(const char *label);
bool weir__cpu_take_call_failure(void);

size_t weir__cpu_memory_size(void);

void weir__cpu_count_stall(void);
void weir__cpu_count_created(void);
void weir__cpu_count_released(void);
