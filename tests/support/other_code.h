/* CUDA code that is not weir's, in the same process. */
#pragma once

#include "bindings/driver/driver.h"

/* The table of the device that WEIR_DEVICE names, with none of weir's care for capture modes. */
const weir__driver *raw_driver(void);

/* A thread that captures a stream of the device's primary context in global mode, as torch.cuda.graph does.
 * The capture is under way when the first returns. The second asserts that it is still valid, and that its
 * graph runs.
 */
typedef struct other_capture other_capture;
other_capture *other_capture_begin(void);
void other_capture_end(other_capture *capture);
