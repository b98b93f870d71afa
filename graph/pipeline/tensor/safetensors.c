#include "graph/pipeline/tensor/safetensors.h"

#include "core/base/error.h"
#include "core/base/heap.h"
#include "graph/pipeline/tensor/convert.h"
#include "graph/pipeline/tensor/json_heap.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static weir_status expected(const weir__stored_tensor *stored, const char *what, weir_error *error) {
    return weir_fail(error, WEIR_ERR_INVALID, "tensor \"%.120s\": expected %s", stored->tensor.name, what);
}

static bool is_list_of_sizes(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        if (!json_is_integer(item) || json_integer_value(item) < 0) return false;
    }
    return json_is_array(list);
}

static size_t size_at(const json_t *list, size_t index) {
    return (size_t)json_integer_value(json_array_get(list, index));
}

static weir_status set_shape(weir__stored_tensor *stored, const char *dtype, const json_t *shape,
                             weir_error *error) {
    weir_tensor *tensor = &stored->tensor;
    weir_type type = weir__element_type_named(dtype);
    size_t rank = json_array_size(shape);
    if (!type) {
        snprintf(stored->why_unsupported, sizeof stored->why_unsupported,
                 "the type %.24s, which is not supported", dtype);
        return WEIR_OK;
    }
    if (rank > WEIR_MAX_RANK) {
        snprintf(stored->why_unsupported, sizeof stored->why_unsupported,
                 "%zu dimensions, past the limit of %d", rank, WEIR_MAX_RANK);
        return WEIR_OK;
    }
    tensor->type = type;
    tensor->rank = (uint32_t)rank;
    for (size_t axis = 0; axis < rank; axis++) tensor->shape[axis] = size_at(shape, axis);
    if (!weir__tensor_set_count(tensor)) return expected(stored, "a shape of less than 2^63 bytes", error);
    size_t bytes = tensor->count * weir_type_size(type);
    if (bytes == stored->bytes) return WEIR_OK;
    return weir_fail(error, WEIR_ERR_INVALID,
                     "tensor \"%.120s\": its shape needs %zu bytes, but its offsets span %" PRIu64,
                     tensor->name, bytes, stored->bytes);
}

static weir_status parse_tensor(weir__stored_tensor *stored, const json_t *entry, uint64_t data_offset,
                                weir_error *error) {
    const char *dtype = json_string_value(json_object_get(entry, "dtype"));
    const json_t *shape = json_object_get(entry, "shape"), *offsets = json_object_get(entry, "data_offsets");
    if (!dtype) return expected(stored, "an object with a string \"dtype\"", error);
    if (!is_list_of_sizes(shape)) return expected(stored, "a \"shape\" of integers from 0 up", error);
    if (!is_list_of_sizes(offsets) || json_array_size(offsets) != 2 ||
        size_at(offsets, 0) > size_at(offsets, 1))
        return expected(stored, "\"data_offsets\" of two integers from 0 up, in order", error);
    stored->offset = data_offset + size_at(offsets, 0);
    stored->bytes = size_at(offsets, 1) - size_at(offsets, 0);
    return set_shape(stored, dtype, shape, error);
}

static weir_status parse_tensors(weir__tensor_header *header, json_t *root, uint64_t data_offset,
                                 weir_error *error) {
    if (!json_is_object(root))
        return weir_fail(error, WEIR_ERR_INVALID, "the safetensors header is not a JSON object");
    json_object_del(root, "__metadata__");
    header->tensors = weir__calloc(json_object_size(root) + 1, sizeof *header->tensors);
    if (!header->tensors) return weir__no_memory(error);
    for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at)) {
        weir__stored_tensor *stored = &header->tensors[header->count++];
        stored->tensor.name = weir__strdup(json_object_iter_key(at));
        if (!stored->tensor.name) return weir__no_memory(error);
        weir_status status = parse_tensor(stored, json_object_iter_value(at), data_offset, error);
        if (status) return status;
    }
    return WEIR_OK;
}

static int compare_offsets(const void *left, const void *right) {
    const weir__stored_tensor *a = left, *b = right;
    if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
    return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static int compare_names(const void *left, const void *right) {
    const weir__stored_tensor *a = left, *b = right;
    return strcmp(a->tensor.name, b->tensor.name);
}

/* The format has each byte of data in exactly one tensor, so anything else is damage. */
static weir_status check_coverage(weir__tensor_header *header, uint64_t at, uint64_t end, weir_error *error) {
    qsort(header->tensors, header->count, sizeof *header->tensors, compare_offsets);
    for (size_t i = 0; i < header->count; i++) {
        const weir__stored_tensor *stored = &header->tensors[i];
        if (stored->offset != at)
            return weir_fail(error, WEIR_ERR_INVALID, "tensor \"%.120s\" %s", stored->tensor.name,
                             stored->offset < at ? "overlaps another" : "has a gap before it");
        at += stored->bytes;
        if (at > end)
            return weir_fail(error, WEIR_ERR_INVALID,
                             "the file is truncated: it has %" PRIu64
                             " bytes, and tensor \"%.120s\" ends at %" PRIu64,
                             end, stored->tensor.name, at);
    }
    if (at == end) return WEIR_OK;
    return weir_fail(error, WEIR_ERR_INVALID, "the last %" PRIu64 " bytes belong to no tensor", end - at);
}

weir_status weir__safetensors_parse(weir__tensor_header *header, const char *text, size_t length,
                                    uint64_t data_offset, uint64_t data_bytes, weir_error *error) {
    json_error_t problem;
    json_t *root;
    weir_status status =
        weir__json_parse(text, length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &root, &problem);
    if (status == WEIR_ERR_NO_MEMORY) return weir__no_memory(error);
    if (status)
        return weir_fail(error, WEIR_ERR_INVALID, "the safetensors header is not valid at byte %d: %s",
                         problem.position, problem.text);
    status = parse_tensors(header, root, data_offset, error);
    json_decref(root);
    if (status) return status;
    status = check_coverage(header, data_offset, data_offset + data_bytes, error);
    if (status) return status;
    qsort(header->tensors, header->count, sizeof *header->tensors, compare_names);
    return WEIR_OK;
}
