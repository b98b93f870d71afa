#include "core/base/options.h"

#include "core/base/error.h"
#include "core/base/util.h"

#include <string.h>

enum { MAX_OPTIONS_BYTES = 4096 };

weir_status weir__read_options(void *to, size_t size, const void *from, const char *type, weir_error *error) {
    memset(to, 0, size);
    if (!from) return WEIR_OK;
    size_t given = *(const size_t *)from;
    if (given < sizeof given || given > MAX_OPTIONS_BYTES)
        return WEIR__INVALID(error, "%s has size %zu, expected %zu: make it with its macro", type, given,
                             size);
    for (size_t i = size; i < given; i++)
        if (((const char *)from)[i])
            return WEIR__FAIL(error, WEIR_ERR_UNSUPPORTED, "%s sets an option that this weir lacks", type);
    memcpy(to, from, WEIR__MIN(size, given));
    return WEIR_OK;
}
