/* Reading a tensor's elements into host memory. */
#include "core/base/heap.h"
#include "core/base/util.h"
#include "graph/pipeline/tensor/decode.h"
#include "graph/pipeline/tensor/fortran.h"
#include "graph/pipeline/tensor/path_error.h"

#include <stdlib.h>

enum { CHUNK_BYTES = 256 << 10 }; /* stays in the cache between the read and the conversion */

static weir_status read_c_order(const weir_tensor_file *file, const weir__stored_tensor *stored, size_t first,
                                size_t count, weir_type type, char *to, weir_error *error) {
    size_t size = weir_type_size(stored->tensor.type), chunk = count;
    char *scratch = NULL;
    if (type != stored->tensor.type) {
        chunk = WEIR__MIN(count, CHUNK_BYTES / size);
        scratch = weir__malloc(chunk * size);
        if (!scratch) return weir__path_no_memory(file->path, error);
    }
    weir_status status = WEIR_OK;
    for (size_t done = 0; !status && done < count; done += chunk) {
        size_t length = WEIR__MIN(chunk, count - done);
        char *out = to + done * weir_type_size(type);
        char *raw = scratch ? scratch : out;
        status =
            weir__tensor_file_read(file, stored->offset + (first + done) * size, length * size, raw, error);
        if (!status) status = weir__tensor_decode(file, stored, raw, length, type, out, error);
    }
    free(scratch);
    return status;
}

weir_status weir_tensor_read(const weir_tensor_file *file, const weir_tensor *tensor, size_t first,
                             size_t count, weir_type type, void *to, weir_error *error) {
    const weir__stored_tensor *stored;
    weir_status status = weir__tensor_file_lookup(file, tensor, type, &stored, error);
    if (status) return status;
    if (first > stored->tensor.count || count > stored->tensor.count - first)
        return weir__path_fail(file->path, error, WEIR_ERR_INVALID,
                               "%zu elements from element %zu are past the end of a tensor of %zu", count,
                               first, stored->tensor.count);
    if (!count) return WEIR_OK;
    if (!to) return weir_fail(error, WEIR_ERR_INVALID, "the memory to read a tensor into is NULL");
    if (stored->is_fortran && stored->tensor.rank > 1)
        status = weir__tensor_read_fortran(file, stored, first, count, type, to, error);
    else
        status = read_c_order(file, stored, first, count, type, to, error);
    if (status) return status;
    return weir__tensor_file_check_unchanged(file, error);
}
