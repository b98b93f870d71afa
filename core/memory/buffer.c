/* Making buffers of each kind. */
#include "core/memory/buffer.h"

#include "core/stream/stream.h"

#include <string.h>

#define LARGEST_BUFFER ((size_t)1 << 56)
enum { LONGEST_SLOT_NAME = 255 };

static _Atomic uint64_t buffers_made;

uint64_t weir__buffers_made(void) {
    return atomic_load(&buffers_made);
}

static void free_buffer(weir_buffer *buffer) {
    if (buffer->root != buffer) weir_unref(buffer->root);
    if (buffer->context) {
        weir__pool_give(
            &buffer->context->pools[buffer->managed ? WEIR_MEMORY_MANAGED : (weir_memory)buffer->kind],
            buffer->block);
        weir__range_set_free(&buffer->usage.invalid);
        pthread_mutex_destroy(&buffer->usage.lock);
        weir_unref(buffer->context);
    }
    weir_unref(buffer->fallback);
    free(buffer);
}

static bool give_back(weir__chore *chore) {
    weir_buffer *buffer = WEIR__CONTAINER(chore, weir_buffer, give_back);
    buffer->release(buffer->release_data);
    free_buffer(buffer);
    return true;
}

/* The last reference can go under a stream's lock or on a loop, where a lender's function must not run. */
static void destroy(void *object) {
    weir_buffer *buffer = object;
    buffer->give_back.attempt = give_back;
    if (buffer->release)
        weir__janitor_add(&buffer->give_back);
    else
        free_buffer(buffer);
}

weir_status weir__check_size(weir_type type, size_t count, weir_error *error) {
    size_t size = weir_type_size(type);
    if (!size) return WEIR__INVALID(error, "%d is not an element type", (int)type);
    if (count <= LARGEST_BUFFER / size) return WEIR_OK;
    return WEIR__FAIL(error, WEIR_ERR_LIMIT,
                      "%zu elements of %s are past the limit of 2^56 bytes in a buffer", count,
                      weir_type_name(type));
}

static weir_buffer *new_buffer(weir__buffer_kind kind, weir_type type, size_t count, const char *name,
                               weir_error *error) {
    size_t name_size = strlen(name) + 1;
    weir_buffer *buffer = weir__object_new(sizeof *buffer + name_size, destroy, error);
    if (!buffer) return NULL;
    buffer->kind = kind;
    buffer->type = type;
    buffer->count = count;
    buffer->bytes = count * weir_type_size(type);
    buffer->root = buffer;
    memcpy(buffer->name, name, name_size);
    return buffer;
}

static weir_buffer *new_root(weir_context *context, weir__buffer_kind kind, weir_type type, size_t count,
                             weir_error *error) {
    if (weir__context_check(context, error) || weir__check_size(type, count, error)) return NULL;
    weir_buffer *buffer = new_buffer(kind, type, count, "", error);
    if (!buffer) return NULL;
    buffer->context = weir_ref(context);
    buffer->birth = atomic_fetch_add(&buffers_made, 1);
    pthread_mutex_init(&buffer->usage.lock, NULL);
    return buffer;
}

weir_buffer *weir__buffer_borrow(weir_context *context, weir__buffer_kind kind, weir_type type,
                                 cu_address address, size_t count, void (*release)(void *), void *data,
                                 weir_error *error) {
    weir_buffer *buffer = new_root(context, kind, type, count, error);
    if (!buffer) {
        if (release) release(data);
        return NULL;
    }
    buffer->address = address;
    buffer->release = release;
    buffer->release_data = data;
    return buffer;
}

weir_buffer *weir__buffer_allocate(weir_context *context, weir_memory memory, weir_type type, size_t count,
                                   weir_error *error) {
    weir_buffer *buffer =
        new_root(context, memory == WEIR_MEMORY_DEVICE ? WEIR__DEVICE : WEIR__PINNED, type, count, error);
    if (buffer) buffer->managed = memory == WEIR_MEMORY_MANAGED;
    if (!buffer || !count) return buffer;

    weir__pool *pool = &context->pools[memory];
    if (!(buffer->block = weir__pool_take(pool, buffer->bytes))) {
        weir__reap_streams(context); /* they may be keeping released buffers that they have finished with */
        buffer->block = weir__pool_allocate(pool, buffer->bytes, error);
    }
    if (!buffer->block) {
        weir_unref(buffer);
        return NULL;
    }
    buffer->address = buffer->block->address;
    return buffer;
}

weir_buffer *weir_buffer_new(weir_context *context, weir_type type, size_t count, weir_error *error) {
    return weir__buffer_allocate(context, WEIR_MEMORY_DEVICE, type, count, error);
}

weir_buffer *weir_buffer_new_pinned(weir_context *context, weir_type type, size_t count, weir_error *error) {
    return weir__buffer_allocate(context, WEIR_MEMORY_PINNED, type, count, error);
}

weir_buffer *weir__buffer_view(weir_buffer *parent, weir_type type, size_t offset, size_t count,
                               weir_error *error) {
    weir_buffer *view = new_buffer(parent->kind, type, count, "", error);
    if (!view) return NULL;
    view->root = weir_ref(parent->root);
    view->offset = parent->offset + offset;
    return view;
}

weir_buffer *weir_buffer_view(weir_buffer *buffer, size_t first, size_t count, weir_error *error) {
    if (weir__check_buffer(buffer, WEIR__READ, "the buffer to view", error)) return NULL;
    if (first <= buffer->count && count <= buffer->count - first)
        return weir__buffer_view(buffer, buffer->type, first * weir_type_size(buffer->type), count, error);
    weir_fail(error, WEIR_ERR_INVALID, "a view of %zu elements from element %zu does not fit a buffer of %zu",
              count, first, buffer->count);
    return NULL;
}

weir_buffer *weir_buffer_view_as(weir_buffer *buffer, weir_type type, weir_error *error) {
    if (weir__check_buffer(buffer, WEIR__READ, "the buffer to view", error) ||
        weir__check_size(type, 0, error))
        return NULL;
    size_t size = weir_type_size(type);
    /* Imported memory can begin anywhere. */
    size_t skew = weir__has_memory(buffer->kind) ? buffer->root->address % size : 0;
    if (buffer->bytes % size == 0 && (skew + buffer->offset) % size == 0)
        return weir__buffer_view(buffer, type, 0, buffer->bytes / size, error);
    weir_fail(error, WEIR_ERR_INVALID,
              "%zu bytes at offset %zu cannot be viewed as %s: both must divide by %zu", buffer->bytes,
              skew + buffer->offset, weir_type_name(type), size);
    return NULL;
}

/* A descriptor, or a broken one that carries the complaint to whatever uses it. */
static weir_buffer *describe(weir__buffer_kind kind, weir_type type, size_t count, const char *name,
                             weir_error *complaint) {
    if (!complaint->status && !weir__check_size(type, count, complaint))
        return new_buffer(kind, type, count, name, NULL);
    return new_buffer(WEIR__BROKEN, 0, 0, complaint->message, NULL);
}

weir_buffer *weir_host(weir_type type, void *data, size_t count) {
    WEIR__LOCAL_ERROR(complaint);
    if (!data && count) weir_fail(&complaint, WEIR_ERR_INVALID, "host memory of %zu elements is NULL", count);
    weir_buffer *buffer = describe(WEIR__HOST, type, count, "", &complaint);
    if (buffer) buffer->address = (uintptr_t)data;
    return buffer;
}

weir_buffer *weir_host_const(weir_type type, const void *data, size_t count) {
    weir_buffer *buffer = weir_host(type, (void *)data, count);
    if (buffer) atomic_init(&buffer->sealed, true);
    return buffer;
}

weir_buffer *weir_temp(weir_type type, size_t count) {
    WEIR__LOCAL_ERROR(complaint);
    return describe(WEIR__TEMP, type, count, "", &complaint);
}

weir_buffer *weir_slot(const char *name, weir_type type, size_t count) {
    WEIR__LOCAL_ERROR(complaint);
    if (!name || !*name || strlen(name) > LONGEST_SLOT_NAME)
        weir_fail(&complaint, WEIR_ERR_INVALID, "a slot needs a name of 1 to %d bytes", LONGEST_SLOT_NAME);
    return describe(WEIR__SLOT, type, count, name ? name : "", &complaint);
}

weir_buffer *weir_slot_with_default(const char *name, weir_buffer *fallback) {
    WEIR__LOCAL_ERROR(complaint);
    if (weir__check_memory(fallback, NULL, WEIR__READ, "a slot's default", &complaint))
        return describe(WEIR__SLOT, 0, 0, "", &complaint);
    weir_buffer *slot = weir_slot(name, fallback->type, fallback->count);
    if (slot) slot->fallback = weir_ref(fallback);
    return slot;
}

weir_type weir_buffer_type(const weir_buffer *buffer) {
    return buffer ? buffer->type : 0;
}

size_t weir_buffer_count(const weir_buffer *buffer) {
    return buffer ? buffer->count : 0;
}

size_t weir_buffer_bytes(const weir_buffer *buffer) {
    return buffer ? buffer->bytes : 0;
}

void *weir_buffer_data(const weir_buffer *buffer) {
    if (!buffer || (buffer->kind != WEIR__PINNED && buffer->kind != WEIR__HOST)) return NULL;
    return weir__pointer(weir__buffer_address(buffer));
}

bool weir_buffer_is_sealed(const weir_buffer *buffer) {
    return buffer && weir__is_sealed(buffer);
}
