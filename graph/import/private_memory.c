#include "graph/import/private_memory.h"

/* Its address is the buffer's, which no other memory can then have. */
typedef struct {
    weir_context *context; /* the buffer's reference outlasts this */
    cu_graph clone;
    void (*destroy_data)(void *data);
    void *data;
} holdings;

static void destroy_clone(weir_context *context, cu_graph clone) {
    WEIR__USE_CONTEXT(context);
    context->driver->GraphDestroy(clone);
}

static void release(void *data) {
    holdings *held = data;
    destroy_clone(held->context, held->clone);
    if (held->destroy_data) held->destroy_data(held->data);
    free(held);
}

weir_buffer *weir__private_memory_new(weir_context *context, cu_graph clone, weir_error *error) {
    holdings *held = weir__malloc(sizeof *held);
    if (!held) {
        destroy_clone(context, clone);
        weir__no_memory(error);
        return NULL;
    }
    *held = (holdings){.context = context, .clone = clone};
    return weir__buffer_borrow(context, WEIR__DEVICE, WEIR_U8, (uintptr_t)held, 1, release, held, error);
}

void weir__private_memory_on_release(weir_buffer *memory, void (*destroy_data)(void *data), void *data) {
    WEIR__ASSERT(weir__is_private_memory(memory));
    holdings *held = memory->release_data;
    held->destroy_data = destroy_data;
    held->data = data;
}

bool weir__is_private_memory(const weir_buffer *buffer) {
    return buffer && buffer->release == release;
}
