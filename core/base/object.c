#include "core/base/object.h"

#include <string.h>

/* Counting is off until a test asks, since threads would contend for the counter. */
static atomic_bool counting;
static atomic_size_t live;

enum { DEBTS = 4 };

/* Objects released by a destructor wait here for their turn, so a long chain needs no deep stack. The many
 * ops of one DAG mostly hold the same few handles, so those references are added up and dropped together. */
static _Thread_local struct {
    weir__object *dead;
    bool busy;
    struct debt {
        weir__object *object;
        uint32_t references;
    } debts[DEBTS];
    unsigned next_debt;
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

static void bury(weir__object *object) {
    object->next_dead = releasing.dead;
    releasing.dead = object;
}

static void drop(weir__object *object, uint32_t references) {
    if (atomic_fetch_sub_explicit(&object->references, references, memory_order_acq_rel) == references)
        bury(object);
}

static void pay(struct debt *debt) {
    if (debt->object) drop(debt->object, debt->references);
    debt->object = NULL;
}

static void owe(weir__object *object) {
    for (struct debt *debt = releasing.debts; debt < releasing.debts + DEBTS; debt++) {
        if (debt->object != object) continue;
        debt->references++;
        return;
    }
    struct debt *debt = &releasing.debts[releasing.next_debt++ % DEBTS];
    pay(debt);
    *debt = (struct debt){object, 1};
}

static void destroy_the_dead(void) {
    releasing.busy = true;
    while (releasing.dead) {
        weir__object *object = releasing.dead;
        releasing.dead = object->next_dead;
        bool counted = object->counted;
        object->destroy(object);
        if (counted) atomic_fetch_sub(&live, 1);
        for (size_t i = 0; !releasing.dead && i < DEBTS; i++) pay(&releasing.debts[i]);
    }
    releasing.busy = false;
}

void weir_handle_unref(void *handle) {
    weir__object *object = handle;
    if (!object || !object->destroy) return;
    /* The only holder cannot race with anyone, so it can skip the locked instruction. */
    if (atomic_load_explicit(&object->references, memory_order_acquire) == 1)
        bury(object);
    else if (releasing.busy)
        owe(object);
    else
        drop(object, 1);
    if (releasing.dead && !releasing.busy) destroy_the_dead();
}

void weir_handle_cleanup(const void *handle_variable) {
    void *handle;
    memcpy((void *)&handle, handle_variable, sizeof handle);
    weir_handle_unref(handle);
}
