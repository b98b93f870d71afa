#pragma once

#include "graph/cache/state.h"

/* Decides whether a plan that has been ordered runs as a graph. */
void weir__cache_offer(weir__cache *cache, weir__plan *plan);
