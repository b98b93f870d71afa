#include "core/context/library.h"

#include "core/base/heap.h"
#include "core/context/stall.h"

weir__library *weir__library_compile(weir_context *context, const char *ptx) {
    weir__library *library = weir__malloc(sizeof *library);
    if (library && !context->driver->LibraryLoadData(&library->raw, ptx, NULL, NULL, 0, NULL, NULL, 0))
        return library;
    free(library);
    return NULL;
}

void weir__library_release(weir_context *context, weir__library *library) {
    if (!library) return;
    library->next = atomic_load(&context->released_libraries);
    while (!atomic_compare_exchange_weak(&context->released_libraries, &library->next, library)) continue;
}

void weir__unload_released_libraries(weir_context *context) {
    weir__library *library = atomic_exchange(&context->released_libraries, NULL);
    if (!library) return;
    WEIR__USE_CONTEXT(context);
    weir__begin_stall(context);
    while (library) {
        weir__library *next = library->next;
        context->driver->LibraryUnload(library->raw);
        free(library);
        library = next;
    }
    weir__end_stall(context);
}
