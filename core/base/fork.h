/* A forked child has none of its parent's threads, and the driver does not work in it. There weir refuses
 * calls, and leaves what it inherited alone. Any thread. */
#pragma once

#include <weir/error.h>

/* Call it once the driver is loaded. A fork before that is harmless. */
void weir__watch_for_fork(void);

/* Whether this is the child of a process that had already used weir. */
bool weir__forked(void);

/* WEIR_OK unless it is. */
weir_status weir__check_fork(weir_error *error);
