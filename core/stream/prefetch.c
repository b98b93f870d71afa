#include "core/memory/buffer_check.h"
#include "core/memory/managed.h"
#include "core/stream/stream.h"

typedef struct {
    const weir_buffer *buffer;
    weir_destination to;
} prefetch;

static weir_status enqueue(void *data, weir_stream *stream, weir_error *error) {
    const prefetch *work = data;
    return weir__prefetch(stream->context, weir__buffer_address(work->buffer), work->buffer->bytes, work->to,
                          stream->timeline.raw, error);
}

weir_status weir_stream_prefetch(weir_stream *stream, weir_buffer *buffer, weir_destination to,
                                 weir_error *error) {
    weir_status status = weir__stream_check(stream, error);
    if (!status)
        status = weir__check_memory(buffer, stream->context, WEIR__READ, "prefetch: the buffer", error);
    if (!status) status = weir__check_prefetch(buffer->root, to, error);
    if (status) return status;
    const weir__use use = {buffer, WEIR__READ, "buffer", 0};
    return weir__stream_submit(stream,
                               &(weir__stream_work){.name = "prefetch",
                                                    .uses = &use,
                                                    .use_count = 1,
                                                    .enqueue = enqueue,
                                                    .data = &(prefetch){buffer, to}},
                               error);
}
