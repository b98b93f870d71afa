/* The time limits of connections, and of requests that wait outside weir. */
#pragma once

#include "connection_set.h"

enum { TIMEOUTS_PERIOD_MS = 50 };

/* Call it once in each period while the set has connections. It ends whatever has run out of time. */
void timeouts_check(connection_set *set);
