#include "graph/pipeline/tensor/decode.h"

#include "graph/pipeline/tensor/convert.h"
#include "graph/pipeline/tensor/path_error.h"

#include <inttypes.h>
#include <string.h>

static weir_status fail_out_of_range(const weir_tensor_file *file, const weir_tensor *tensor,
                                     const void *element, weir_type type, weir_error *error) {
    uint64_t value = weir__load_integer(tensor->type, element);
    bool negative = weir__is_signed(tensor->type) && value >> 63;
    return weir__path_fail(file->path, error, WEIR_ERR_INVALID,
                           "the value %s%" PRIu64 "%s%.120s does not fit in %s", negative ? "-" : "",
                           negative ? -value : value, *tensor->name ? " of " : "", tensor->name,
                           weir_type_name(type));
}

weir_status weir__tensor_decode(const weir_tensor_file *file, const weir__stored_tensor *stored, void *from,
                                size_t count, weir_type type, void *to, weir_error *error) {
    weir_type stored_type = stored->tensor.type;
    size_t size = weir_type_size(stored_type);
    uint8_t *bytes = from;
    if (stored->is_big_endian) weir__swap_bytes(from, size, count);
    if (stored_type == WEIR_BOOL)
        for (size_t i = 0; i < count; i++) bytes[i] = bytes[i] != 0;
    if (stored_type == type) {
        if (to != from) memcpy(to, from, count * size);
        return WEIR_OK;
    }
    size_t converted = weir__convert(stored_type, from, type, to, count);
    if (converted < count)
        return fail_out_of_range(file, &stored->tensor, bytes + converted * size, type, error);
    return WEIR_OK;
}
