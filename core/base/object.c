#include "core/base/object.h"

#include "core/base/assert.h"

#include <weir/device/cpu_tsan.h>

#include <string.h>

/* Counting is off until a test asks, since threads would contend for the counter. */
static atomic_bool counting;
static atomic_size_t live;

enum { MAX_BATCHED_OBJECTS = 4 };

/* References to one object that destructors have released, and that have yet to be subtracted. */
typedef struct {
    weir__object *object;
    uint32_t references;
} batched_unref;

/* Objects that a destructor releases are queued, so a long chain needs no deep stack. The many ops of one DAG
 * mostly hold the same few handles, so those references are added up and subtracted in one atomic operation.
 */
static _Thread_local struct {
    weir__object *to_destroy;
    bool in_destructor;
    batched_unref batches[MAX_BATCHED_OBJECTS];
    unsigned next_batch;
} releasing __attribute__((tls_model("initial-exec")));

void weir__count_objects(void) {
    atomic_store(&counting, true);
}

size_t weir__live_objects(void) {
    return atomic_load(&live);
}

void weir__object_init(weir__object *object, void (*destroy)(void *object)) {
    atomic_init(&object->references, 1);
    object->destroy = destroy;
    object->counted = atomic_load_explicit(&counting, memory_order_relaxed);
    if (object->counted) atomic_fetch_add(&live, 1);
}

void *weir__object_new(size_t bytes, void (*destroy)(void *object), weir_error *error) {
    weir__object *object = weir__calloc(1, bytes);
    if (object)
        weir__object_init(object, destroy);
    else
        weir__no_memory(error);
    return object;
}

void *weir_handle_ref(void *handle) {
    weir__object *object = handle;
    if (object) atomic_fetch_add_explicit(&object->references, 1, memory_order_relaxed);
    return handle;
}

static void queue_for_destruction(weir__object *object) {
    weir__tsan_acquire(&object->references);
    object->next_to_destroy = releasing.to_destroy;
    releasing.to_destroy = object;
}

static void subtract_references(weir__object *object, uint32_t references) {
    weir__tsan_release(&object->references);
    uint32_t before = atomic_fetch_sub_explicit(&object->references, references, memory_order_acq_rel);
    WEIR__ASSERT(before >= references);
    if (before == references) queue_for_destruction(object);
}

static void flush_batch(batched_unref *batch) {
    if (batch->object) subtract_references(batch->object, batch->references);
    batch->object = NULL;
}

static void add_to_batch(weir__object *object) {
    for (size_t i = 0; i < MAX_BATCHED_OBJECTS; i++) {
        if (releasing.batches[i].object != object) continue;
        releasing.batches[i].references++;
        return;
    }
    batched_unref *batch = &releasing.batches[releasing.next_batch++ % MAX_BATCHED_OBJECTS];
    flush_batch(batch);
    *batch = (batched_unref){object, 1};
}

static void destroy_queued(void) {
    releasing.in_destructor = true;
    while (releasing.to_destroy) {
        weir__object *object = releasing.to_destroy;
        releasing.to_destroy = object->next_to_destroy;
        bool counted = object->counted;
        object->destroy(object);
        if (counted) atomic_fetch_sub(&live, 1);
        for (size_t i = 0; !releasing.to_destroy && i < MAX_BATCHED_OBJECTS; i++)
            flush_batch(&releasing.batches[i]);
    }
    releasing.in_destructor = false;
}

void weir_handle_unref(void *handle) {
    weir__object *object = handle;
    if (!object || !object->destroy) return;
    /* The only holder cannot race with anyone, so it can skip the locked instruction. */
    if (atomic_load_explicit(&object->references, memory_order_acquire) == 1)
        queue_for_destruction(object);
    else if (releasing.in_destructor)
        add_to_batch(object);
    else
        subtract_references(object, 1);
    if (releasing.to_destroy && !releasing.in_destructor) destroy_queued();
}

void weir_handle_cleanup(const void *handle_variable) {
    void *handle;
    memcpy((void *)&handle, handle_variable, sizeof handle);
    weir_handle_unref(handle);
}
