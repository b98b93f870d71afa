/* Looking up memory that belongs to someone else. Any thread. */
#pragma once

#include "core/context/context.h"

/* What the driver knows of an address. It leaves `type` at 0 for plain memory. */
typedef struct {
    unsigned type, managed;
    int ordinal;
    cu_address on_device;
    cu_context owner; /* NULL for memory that is not one context's, such as a mapping */
} weir__pointer_info;

weir_status weir__query_pointer(weir_context *context, cu_address address, weir__pointer_info *found,
                                weir_error *error);
