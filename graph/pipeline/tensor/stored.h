/* What a file's header says: which tensors it has, and where and how each is stored. */
#pragma once

#include <weir/tensor.h>

typedef struct {
    weir_tensor tensor;     /* owns its name */
    uint64_t offset, bytes; /* in the file */
    bool is_fortran;        /* the first axis varies fastest */
    bool is_big_endian;
    char why_unsupported[64]; /* if the tensor's type is 0, what it has that cannot be read */
} weir__stored_tensor;

typedef struct {
    weir__stored_tensor *tensors; /* sorted by name */
    size_t count;
    bool is_npy;
} weir__tensor_header;

void weir__tensor_header_free(weir__tensor_header *header);

/* Sets the count from the type and shape. False if the dimensions other than 0 come to 2^63 bytes. */
bool weir__tensor_set_count(weir_tensor *tensor);
