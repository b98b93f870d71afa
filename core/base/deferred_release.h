/* A background thread for the ends of releases that would have to wait: for the device to finish with a
 * stream, or inside the driver. It runs only while it has chores, and stops for good at exit. */
#pragma once

#include <stdbool.h>

typedef struct weir__chore {
    /* Does the chore, and may free it; or returns false to be asked again in about a millisecond. */
    bool (*attempt)(struct weir__chore *chore);
    struct weir__chore *next;
} weir__chore;

/* Call it once the driver is loaded, so that the janitor stops before the driver does. */
void weir__janitor_init(void);

void weir__janitor_add(weir__chore *chore);

/* Does every chore that can be done now. It blocks. */
void weir__janitor_settle(void);

/* Whether this is the child of a process that had already used weir. */
bool weir__forked(void);
