/* Futures for all, and for any, of several member futures. */
#pragma once

#include <weir/future.h>

/* Call it after a future's callback. A combination releases its members, and the combinations that the future
 * is a member of learn its outcome. */
void weir__update_combinations(weir_future *future);
