#include "core/base/free_list.h"

#include "core/base/heap.h"

#include <pthread.h>

enum { GRANULE = 16, SIZE_CLASSES = 16, MAX_CACHED_BYTES = 512 << 10 };

typedef struct free_item {
    struct free_item *next;
} free_item;

static _Thread_local struct {
    free_item *lists[SIZE_CLASSES];
    size_t room; /* bytes that the lists may still take */
    bool initialised;
} cache __attribute__((tls_model("initial-exec")));

static pthread_key_t thread_exit;
static bool has_key;

/* NOLINTNEXTLINE(bugprone-reserved-identifier): it exists only under AddressSanitizer. */
void __asan_init(void) __attribute__((weak, visibility("default")));

static void free_cache(void *unused) {
    (void)unused;
    for (size_t size_class = 0; size_class < SIZE_CLASSES; size_class++) {
        while (cache.lists[size_class]) {
            free_item *item = cache.lists[size_class];
            cache.lists[size_class] = item->next;
            free(item);
        }
    }
    cache.room = 0;
}

static void create_key(void) {
    if (__asan_init) return; /* reuse would hide a use after free */
    has_key = pthread_key_create(&thread_exit, free_cache) == 0;
}

/* A thread caches nothing unless its lists can be freed when it exits. */
static void init_cache(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    cache.initialised = true;
    if (has_key && pthread_setspecific(thread_exit, &cache) == 0) cache.room = MAX_CACHED_BYTES;
}

void *weir__small_alloc(size_t bytes) {
    size_t size_class = (bytes + GRANULE - 1) / GRANULE;
    free_item *item = size_class < SIZE_CLASSES ? cache.lists[size_class] : NULL;
    if (!item) return weir__malloc(size_class * GRANULE);
    if (weir__allocation_must_fail()) return NULL;
    cache.lists[size_class] = item->next;
    cache.room += size_class * GRANULE;
    return item;
}

void weir__small_free(void *memory, size_t bytes) {
    size_t size_class = (bytes + GRANULE - 1) / GRANULE;
    if (!cache.initialised) init_cache();
    if (size_class >= SIZE_CLASSES || cache.room < size_class * GRANULE) {
        free(memory);
        return;
    }
    free_item *item = memory;
    item->next = cache.lists[size_class];
    cache.lists[size_class] = item;
    cache.room -= size_class * GRANULE;
}
