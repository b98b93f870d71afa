#include "bindings/cpu/api/upload.h"

static cu_exec uploading;

static void end_uploads(cu_exec exec, cu_stream stream) {
    for (cu_exec *link = &uploading; *link;) {
        cu_exec each = *link;
        if (each == exec || each->upload_stream == stream) {
            each->is_uploading = false;
            *link = each->next_uploading;
        } else {
            link = &each->next_uploading;
        }
    }
}

void weir__cpu_upload_begin(cu_exec exec, cu_stream stream) {
    weir__cpu_upload_end(exec);
    exec->is_uploading = true;
    exec->upload_stream = stream;
    exec->next_uploading = uploading;
    uploading = exec;
}

void weir__cpu_upload_end(cu_exec exec) {
    end_uploads(exec, NULL);
}

void weir__cpu_uploads_end_on(cu_stream stream) {
    end_uploads(NULL, stream);
}
