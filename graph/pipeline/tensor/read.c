/* Reading a tensor's elements into host memory. */
#include "graph/pipeline/tensor/convert.h"
#include "graph/pipeline/tensor/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CONVERTED_BYTES = 256 << 10 }; /* stays in the cache between the read and the conversion */

weir_status weir__tensor_decode(const weir_tensor_file *file, const weir__stored_tensor *stored, void *from,
                                size_t count, weir_type type, void *to, weir_error *error) {
    weir_type own = stored->tensor.type;
    size_t size = weir_type_size(own);
    uint8_t *bytes = from;
    if (stored->big_endian) weir__swap_bytes(from, size, count);
    for (size_t i = 0; own == WEIR_BOOL && i < count; i++) bytes[i] = bytes[i] != 0;
    if (own == type) {
        if (to != from) memcpy(to, from, count * size);
        return WEIR_OK;
    }
    size_t done = weir__convert(own, from, type, to, count);
    if (done == count) return WEIR_OK;
    uint64_t value = weir__load_integer(own, bytes + done * size);
    bool negative = weir__is_signed(own) && value >> 63;
    return weir__path_fail(file->path, error, WEIR_ERR_INVALID,
                           "the value %s%" PRIu64 "%s%.120s does not fit in %s", negative ? "-" : "",
                           negative ? -value : value, *stored->tensor.name ? " of " : "", stored->tensor.name,
                           weir_type_name(type));
}

static weir_status read_in_order(const weir_tensor_file *file, const weir__stored_tensor *stored,
                                 size_t first, size_t count, weir_type type, char *to, weir_error *error) {
    size_t size = weir_type_size(stored->tensor.type), step = count;
    char *scratch = NULL;
    if (type != stored->tensor.type) {
        step = weir__least(count, CONVERTED_BYTES / size);
        if (!(scratch = malloc(step * size))) return weir__path_errno(file->path, error, "read it");
    }
    weir_status status = WEIR_OK;
    for (size_t done = 0; !status && done < count; done += step) {
        size_t now = weir__least(step, count - done);
        char *place = to + done * weir_type_size(type), *raw = scratch ? scratch : place;
        status = weir__tensor_file_read(file, stored->offset + (first + done) * size, now * size, raw, error);
        if (!status) status = weir__tensor_decode(file, stored, raw, now, type, place, error);
    }
    free(scratch);
    return status;
}

weir_status weir_tensor_read(const weir_tensor_file *file, const weir_tensor *tensor, size_t first,
                             size_t count, weir_type type, void *to, weir_error *error) {
    const weir__stored_tensor *stored;
    weir_status status = weir__tensor_file_stored(file, tensor, type, &stored, error);
    if (status) return status;
    if (first > stored->tensor.count || count > stored->tensor.count - first)
        return weir__path_fail(file->path, error, WEIR_ERR_INVALID,
                               "%zu elements from element %zu are past the end of a tensor of %zu", count,
                               first, stored->tensor.count);
    if (!count) return WEIR_OK;
    if (!to) return weir_fail(error, WEIR_ERR_INVALID, "the memory to read a tensor into is NULL");
    status = stored->fortran && stored->tensor.rank > 1
                 ? weir__tensor_read_fortran(file, stored, first, count, type, to, error)
                 : read_in_order(file, stored, first, count, type, to, error);
    return status ? status : weir__tensor_file_unchanged(file, error);
}
