#include "graph/pipeline/tensor/header.h"

#include "graph/pipeline/tensor/npy.h"
#include "graph/pipeline/tensor/safetensors.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_HEADER_BYTES = 32 << 20 };

static bool starts_with(const uint8_t *prefix, const char *text) {
    return memcmp(prefix, text, strlen(text)) == 0;
}

/* Both formats put a little-endian length just before the text that it measures. */
static size_t length_offset(const uint8_t *prefix) {
    return starts_with(prefix, WEIR__NPY_MAGIC) ? WEIR__NPY_MAGIC_BYTES + 2 : 0;
}

static size_t text_offset(const uint8_t *prefix) {
    if (!starts_with(prefix, WEIR__NPY_MAGIC)) return sizeof(uint64_t);
    return length_offset(prefix) + (prefix[WEIR__NPY_MAGIC_BYTES] == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
}

static const char *other_format_hint(const uint8_t *prefix) {
    if (starts_with(prefix, "PK\3\4")) return ", but a zip archive such as numpy.savez and torch.save write";
    if (starts_with(prefix, "version https:")) return ", but a Git LFS pointer: run git lfs pull";
    if (starts_with(prefix, "GGUF")) return ", but GGUF";
    if (prefix[0] == 0x80 && prefix[1] >= 2 && prefix[1] <= 5) return ", but a Python pickle";
    return "";
}

static weir_status check_format(const uint8_t *prefix, uint64_t file_bytes, weir_error *error) {
    if (!file_bytes) return weir_fail(error, WEIR_ERR_INVALID, "the file is empty");
    if (starts_with(prefix, WEIR__NPY_MAGIC)) {
        unsigned major = prefix[WEIR__NPY_MAGIC_BYTES], minor = prefix[WEIR__NPY_MAGIC_BYTES + 1];
        if (file_bytes < length_offset(prefix) || (major >= 1 && major <= 3 && !minor)) return WEIR_OK;
        return weir_fail(error, WEIR_ERR_UNSUPPORTED, "it is .npy version %u.%u, not 1.0, 2.0 or 3.0", major,
                         minor);
    }
    /* safetensors has no magic number, so look for a plausible length and then the start of a JSON object. */
    uint8_t first = prefix[sizeof(uint64_t)];
    if (!prefix[6] && !prefix[7] && first && strchr("{ \t\r\n", first)) return WEIR_OK;
    return weir_fail(error, WEIR_ERR_INVALID, "it is neither safetensors nor .npy%s",
                     other_format_hint(prefix));
}

weir_status weir__tensor_header_measure(const uint8_t prefix[WEIR__TENSOR_PREFIX_BYTES], uint64_t file_bytes,
                                        size_t *header_bytes, weir_error *error) {
    weir_status status = check_format(prefix, file_bytes, error);
    if (status) return status;
    uint64_t length = 0;
    for (size_t i = text_offset(prefix); i > length_offset(prefix); i--) length = length << 8 | prefix[i - 1];
    if (length > MAX_HEADER_BYTES)
        return weir_fail(error, WEIR_ERR_LIMIT, "a header of %" PRIu64 " bytes is past the limit of %d MiB",
                         length, MAX_HEADER_BYTES >> 20);
    *header_bytes = text_offset(prefix) + length;
    if (*header_bytes <= file_bytes) return WEIR_OK;
    return weir_fail(error, WEIR_ERR_INVALID,
                     "the file is truncated: it has %" PRIu64 " bytes, and its header alone needs %zu",
                     file_bytes, *header_bytes);
}

weir_status weir__tensor_header_parse(weir__tensor_header *header, const uint8_t *bytes, size_t header_bytes,
                                      uint64_t file_bytes, weir_error *error) {
    const char *text = (const char *)bytes + text_offset(bytes);
    size_t length = header_bytes - text_offset(bytes);
    uint64_t data_bytes = file_bytes - header_bytes;
    header->is_npy = starts_with(bytes, WEIR__NPY_MAGIC);
    if (header->is_npy) return weir__npy_parse(header, text, length, header_bytes, data_bytes, error);
    return weir__safetensors_parse(header, text, length, header_bytes, data_bytes, error);
}
