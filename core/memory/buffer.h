#pragma once

#include "core/base/range_set.h"
#include "core/context/context.h"

#include <weir/buffer.h>

typedef enum {
    WEIR__DEVICE = WEIR_MEMORY_DEVICE,
    WEIR__PINNED = WEIR_MEMORY_PINNED,
    WEIR__HOST,
    WEIR__TEMP,
    WEIR__SLOT,
    WEIR__EVENT, /* no buffer has it, but a plan orders events as it does memory */
    WEIR__BROKEN /* a descriptor made from wrong arguments; `name` says what was wrong */
} weir__buffer_kind;

/* How work touches a buffer. */
enum { WEIR__READ = 1, WEIR__WRITE = 2, WEIR__READ_WRITE = 3 };

/* Who has a buffer in flight, and which of its bytes are invalid. See claim.h. */
typedef struct {
    pthread_mutex_t lock;
    uint64_t owner, last_use;
    size_t users, writers;
    atomic_bool any_invalid;
    bool all_invalid; /* there was no memory to note a range */
    weir__range_set invalid;
} weir__usage;

struct weir_buffer {
    weir__object object;
    weir__buffer_kind kind; /* a view has its root's */
    weir_type type;
    size_t count, bytes;
    weir_buffer *root; /* itself, unless it is a view */
    size_t offset;     /* bytes into the root */

    /* The rest is set in roots alone. */
    weir_context *context; /* device and pinned */
    weir__block *block;
    cu_address address;    /* device, pinned and host */
    weir_buffer *fallback; /* a slot's default */
    uint64_t birth;        /* the value of weir__buffers_made() when it was made */
    atomic_bool sealed;
    bool managed; /* its kind is WEIR__PINNED, since the host can reach it too */
    /* For memory that is not a pool's: gives it back, on the janitor's thread. */
    void (*release)(void *data);
    void *release_data;
    weir__chore give_back;
    weir__usage usage;
    char name[];
};

static inline bool weir__has_memory(weir__buffer_kind kind) {
    return kind == WEIR__DEVICE || kind == WEIR__PINNED;
}

static inline cu_address weir__buffer_address(const weir_buffer *buffer) {
    return buffer->root->address + buffer->offset;
}

static inline weir__range weir__buffer_range(const weir_buffer *buffer) {
    return (weir__range){buffer->offset, buffer->offset + buffer->bytes};
}

static inline bool weir__is_sealed(const weir_buffer *buffer) {
    return atomic_load_explicit(&buffer->root->sealed, memory_order_acquire);
}

/* "a temp" and so on, for messages. */
const char *weir__kind_name(weir__buffer_kind kind);

uint64_t weir__buffers_made(void);

/* Refuses what is not an element type, and more bytes than a buffer can have. */
weir_status weir__check_size(weir_type type, size_t count, weir_error *error);

/* A device or pinned buffer over memory that is not a pool's, or NULL. `release` may be NULL. It runs exactly
 * once: in the background once nothing uses the buffer, or before a failure is returned. */
weir_buffer *weir__buffer_borrow(weir_context *context, weir__buffer_kind kind, weir_type type,
                                 cu_address address, size_t count, void (*release)(void *), void *data,
                                 weir_error *error);

/* Refuses an unusable context, and a type, address or count that no buffer can have. */
weir_status weir__check_foreign(weir_context *context, weir_type type, const void *address, size_t count,
                                weir_error *error);

/* A buffer from one of the context's pools, or NULL. */
weir_buffer *weir__buffer_allocate(weir_context *context, weir_memory memory, weir_type type, size_t count,
                                   weir_error *error);

/* A view that begins `offset` bytes into `parent`, unchecked; or NULL. */
weir_buffer *weir__buffer_view(weir_buffer *parent, weir_type type, size_t offset, size_t count,
                               weir_error *error);

/* Refuses NULL, a broken descriptor, and a write to what is sealed. `role` is such as "the source". */
weir_status weir__check_buffer(const weir_buffer *buffer, unsigned mode, const char *role, weir_error *error);

/* The same, and it must have memory of its own: in `context`, unless that is NULL. */
weir_status weir__check_memory(const weir_buffer *buffer, const weir_context *context, unsigned mode,
                               const char *role, weir_error *error);

weir_status weir__check_copy(const weir_buffer *to, const weir_buffer *from, weir_error *error);
weir_status weir__check_fill(const weir_buffer *to, weir_arg value, weir_error *error);
