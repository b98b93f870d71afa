/* The headers of tensor files, parsed from memory. Messages here leave the file's name to the caller. */
#pragma once

#include <weir/tensor.h>

#define WEIR__NPY_MAGIC "\x93NUMPY"

enum {
    WEIR__NPY_MAGIC_BYTES = sizeof WEIR__NPY_MAGIC - 1,
    WEIR__TENSOR_LEAD_BYTES = 16, /* enough to tell a file's kind and the length of its header */
    WEIR__MAX_HEADER_BYTES = 32 << 20
};

typedef struct {
    weir_tensor tensor;     /* owns its name */
    uint64_t offset, bytes; /* in the file */
    bool fortran, big_endian;
    char refusal[64]; /* if the tensor's type is 0, what it has that cannot be read */
} weir__stored_tensor;

typedef struct {
    weir__stored_tensor *tensors; /* sorted by name */
    size_t count;
    bool npy;
} weir__tensor_header;

/* The bytes before the data, which the file is long enough to have. `lead` is the start of the file, padded
 * with zeros. */
weir_status weir__tensor_header_measure(const uint8_t lead[WEIR__TENSOR_LEAD_BYTES], uint64_t file_bytes,
                                        size_t *header_bytes, weir_error *error);

/* Fills a zeroed header from that many bytes. Free it after a failure too. */
weir_status weir__tensor_header_parse(weir__tensor_header *header, const uint8_t *bytes, size_t header_bytes,
                                      uint64_t file_bytes, weir_error *error);
void weir__tensor_header_free(weir__tensor_header *header);

/* Sets the count from the type and shape. False if the dimensions other than 0 come to 2^63 bytes. */
bool weir__tensor_count(weir_tensor *tensor);

/* NumPy's letter for the kind of an element type, or 0 if it has none. */
char weir__npy_kind(weir_type type);

/* Each format's part. `text` ends where the data starts, at `data_offset` in the file. */
weir_status weir__npy_parse(weir__tensor_header *header, const char *text, size_t length,
                            uint64_t data_offset, uint64_t data_bytes, weir_error *error);
weir_status weir__safetensors_parse(weir__tensor_header *header, const char *text, size_t length,
                                    uint64_t data_offset, uint64_t data_bytes, weir_error *error);
