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

json_t *weir__json_object_new(void) {
    return weir__allocation_must_fail() ? NULL : json_object();
}

bool weir__json_set_index(json_t *object, const char *key, size_t index) {
    if (weir__allocation_must_fail()) return false;
    return json_object_set_new(object, key, json_integer((json_int_t)index)) == 0;
}
