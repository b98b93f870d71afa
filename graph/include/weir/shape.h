/* The shapes of tensors, and the named sizes that they depend on. */
#pragma once

#include <weir/types.h>

WEIR_BEGIN_DECLS

/* The most dimensions that a tensor can have. */
enum { WEIR_MAX_RANK = 8 };

/* What a tensor looks like. Its elements count in C order, however a file stores them. */
typedef struct {
    const char *name; /* empty in a .npy file */
    weir_type type;   /* 0, with no shape, for a tensor that cannot be read */
    uint32_t rank;
    size_t shape[WEIR_MAX_RANK];
    size_t count;
} weir_tensor;

/* A size that may differ from one op to the next, such as the batch or the length of a sequence. */
typedef struct {
    const char *name;
    size_t max; /* 0 for none */
} weir_dimension;

WEIR_END_DECLS
