/* Counts that tests read. Any thread; these need no lock. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A stall is a call that could block on a real driver. Each thread has its own count. */
void weir__cpu_count_stall(void);
uint64_t weir__cpu_stall_count(void);

/* The driver objects of the whole process. */
void weir__cpu_count_created(void);
void weir__cpu_count_released(void);
size_t weir__cpu_object_count(void);
