#pragma once

#include "graph/cache/state.h"

/* Makes all the plan's steps, which the cache's outline describes, a group that runs on an instance of the
 * entry. With no host memory for that, they stay as they are. */
void weir__add_cache_lead(weir__cache_entry *entry, weir__plan *plan);
