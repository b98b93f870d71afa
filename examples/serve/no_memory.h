/* The one wording of a failed allocation, which clients may see too. */
#pragma once

#include <weir/error.h>

static inline weir_status fail_for_memory(weir_error *error) {
    return weir_fail(error, WEIR_ERR_NO_MEMORY, "the server is out of memory");
}
