/* Uploads of executable graphs that nothing has waited for. A GPU can hang on a launch that overtakes one, so
 * this device refuses such a launch. Call these with the device lock held. */
#pragma once

#include "bindings/cpu/engine/exec.h"

void weir__cpu_upload_begin(cu_exec exec, cu_stream stream);

/* For an executable graph that is destroyed, and for a stream that has been synchronised. */
void weir__cpu_upload_end(cu_exec exec);
void weir__cpu_uploads_end_on(cu_stream stream);

static inline bool weir__cpu_overtakes_upload(cu_exec exec, cu_stream stream) {
    return exec->is_uploading && exec->upload_stream != stream;
}
