#include "graph/pipeline/tensor/header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool starts_with(const uint8_t *lead, const char *text) {
    return memcmp(lead, text, strlen(text)) == 0;
}

/* Both formats put a little-endian length just before the text that it measures. */
static size_t length_offset(const uint8_t *lead) {
    return starts_with(lead, WEIR__NPY_MAGIC) ? WEIR__NPY_MAGIC_BYTES + 2 : 0;
}

static size_t text_offset(const uint8_t *lead) {
    if (!starts_with(lead, WEIR__NPY_MAGIC)) return sizeof(uint64_t);
    return length_offset(lead) + (lead[WEIR__NPY_MAGIC_BYTES] == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
}

static const char *what_else(const uint8_t *lead) {
    if (starts_with(lead, "PK\3\4")) return ", but a zip archive such as numpy.savez and torch.save write";
    if (starts_with(lead, "version https:")) return ", but a Git LFS pointer: run git lfs pull";
    if (starts_with(lead, "GGUF")) return ", but GGUF";
    if (lead[0] == 0x80 && lead[1] >= 2 && lead[1] <= 5) return ", but a Python pickle";
    return "";
}

static weir_status check_kind(const uint8_t *lead, uint64_t file_bytes, weir_error *error) {
    if (!file_bytes) return weir_fail(error, WEIR_ERR_INVALID, "the file is empty");
    if (starts_with(lead, WEIR__NPY_MAGIC)) {
        unsigned major = lead[WEIR__NPY_MAGIC_BYTES], minor = lead[WEIR__NPY_MAGIC_BYTES + 1];
        if (file_bytes < length_offset(lead) || (major >= 1 && major <= 3 && !minor)) return WEIR_OK;
        return weir_fail(error, WEIR_ERR_UNSUPPORTED, "it is .npy version %u.%u, not 1.0, 2.0 or 3.0", major,
                         minor);
    }
    uint8_t first = lead[sizeof(uint64_t)];
    if (!lead[6] && !lead[7] && first && strchr("{ \t\r\n", first)) return WEIR_OK;
    return weir_fail(error, WEIR_ERR_INVALID, "it is neither safetensors nor .npy%s", what_else(lead));
}

weir_status weir__tensor_header_measure(const uint8_t lead[WEIR__TENSOR_LEAD_BYTES], uint64_t file_bytes,
                                        size_t *header_bytes, weir_error *error) {
    weir_status status = check_kind(lead, file_bytes, error);
    if (status) return status;
    uint64_t length = 0;
    for (size_t i = text_offset(lead); i > length_offset(lead); i--) length = length << 8 | lead[i - 1];
    if (length > WEIR__MAX_HEADER_BYTES)
        return weir_fail(error, WEIR_ERR_LIMIT, "a header of %" PRIu64 " bytes is past the limit of %d MiB",
                         length, WEIR__MAX_HEADER_BYTES >> 20);
    *header_bytes = text_offset(lead) + length;
    if (*header_bytes <= file_bytes) return WEIR_OK;
    return weir_fail(error, WEIR_ERR_INVALID,
                     "the file is truncated: it has %" PRIu64 " bytes, and its header alone needs %zu",
                     file_bytes, *header_bytes);
}

weir_status weir__tensor_header_parse(weir__tensor_header *header, const uint8_t *bytes, size_t header_bytes,
                                      uint64_t file_bytes, weir_error *error) {
    size_t start = text_offset(bytes);
    header->npy = starts_with(bytes, WEIR__NPY_MAGIC);
    return (header->npy ? weir__npy_parse : weir__safetensors_parse)(header, (const char *)bytes + start,
                                                                     header_bytes - start, header_bytes,
                                                                     file_bytes - header_bytes, error);
}

void weir__tensor_header_free(weir__tensor_header *header) {
    for (size_t i = 0; i < header->count; i++) free((char *)header->tensors[i].tensor.name);
    free(header->tensors);
}

bool weir__tensor_count(weir_tensor *tensor) {
    int64_t bytes = (int64_t)weir_type_size(tensor->type);
    tensor->count = 1;
    for (uint32_t axis = 0; axis < tensor->rank; axis++) {
        if (tensor->shape[axis] && __builtin_mul_overflow(bytes, tensor->shape[axis], &bytes)) return false;
        tensor->count *= tensor->shape[axis];
    }
    return true;
}
