#include "graph/pipeline/tensor/json_heap.h"

#include "core/base/heap.h"

#include <errno.h>

weir_status weir__json_parse(const char *text, size_t length, size_t flags, json_t **root,
                             json_error_t *problem) {
    *root = NULL;
    if (weir__allocation_must_fail()) return WEIR_ERR_NO_MEMORY;
    errno = 0;
    *root = json_loadb(text, length, flags, problem);
    if (*root) return WEIR_OK;
    /* jansson reports a failed allocation as a bad token, or with no message at all. */
    return errno == ENOMEM || !problem->text[0] ? WEIR_ERR_NO_MEMORY : WEIR_ERR_INVALID;
}
