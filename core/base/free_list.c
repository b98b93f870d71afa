#include "core/base/free_list.h"

#include "core/base/heap.h"

#include <pthread.h>

enum { GRAIN = 16, SIZES = 16, MOST_KEPT_BYTES = 512 << 10 };

typedef struct spare {
    struct spare *next;
} spare;

static _Thread_local struct {
    spare *by_size[SIZES];
    size_t room;
    bool asked; /* whether this thread may keep any */
} kept __attribute__((tls_model("initial-exec")));

static pthread_key_t thread_exit;
static bool has_key;

/* NOLINTNEXTLINE(bugprone-reserved-identifier): it exists only under AddressSanitizer. */
void __asan_init(void) __attribute__((weak, visibility("default")));

static void free_kept(void *unused) {
    (void)unused;
    for (size_t size = 0; size < SIZES; size++) {
        for (spare *item; (item = kept.by_size[size]); free(item)) kept.by_size[size] = item->next;
    }
    kept.room = 0;
}

static void make_key(void) {
    has_key = !__asan_init && pthread_key_create(&thread_exit, free_kept) == 0; /* reuse would hide misuse */
}

static void ask_for_room(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    kept.asked = true;
    if (has_key && pthread_setspecific(thread_exit, &kept) == 0) kept.room = MOST_KEPT_BYTES;
}

void *weir__take_small(size_t bytes) {
    size_t size = (bytes + GRAIN - 1) / GRAIN;
    spare *item = size < SIZES ? kept.by_size[size] : NULL;
    if (!item) return weir__malloc(size * GRAIN);
    if (weir__allocation_must_fail()) return NULL;
    kept.by_size[size] = item->next;
    kept.room += size * GRAIN;
    return item;
}

void weir__give_small(void *memory, size_t bytes) {
    size_t size = (bytes + GRAIN - 1) / GRAIN;
    if (!kept.asked) ask_for_room();
    if (size >= SIZES || kept.room < size * GRAIN) {
        free(memory);
        return;
    }
    spare *item = memory;
    item->next = kept.by_size[size];
    kept.by_size[size] = item;
    kept.room -= size * GRAIN;
}
