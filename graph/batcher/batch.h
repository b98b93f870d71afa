/* One batch: copying its rows in, running it, and copying its rows out. It belongs to the runtime's thread.
 */
#pragma once

#include "graph/batcher/rows.h"

/* These return false if the budget ran out first, and go on from there when they are called again. Scattering
 * completes each request. */
bool weir__batch_gather(weir__batch *batch, weir__copy_budget *budget);
bool weir__batch_scatter(weir__batch *batch, weir__copy_budget *budget);

/* Submits a gathered batch. It joins the finished ones when the device has let go of it, also after a
 * failure. */
void weir__batch_launch(weir__batch *batch);

/* Takes a request out, wherever its copy has got to. */
void weir__batch_drop(weir__batch *batch, weir__batch_request *request);
