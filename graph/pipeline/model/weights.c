#include "graph/pipeline/model/weights.h"

#include "core/base/error.h"
#include "core/base/heap.h"
#include "core/base/util.h"

#include <weir/buffer.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    weir_weights weights;
    weir_binding bindings[];
} weight_set;

weir_weights *weir__weights_new(size_t count) {
    weight_set *set = weir__calloc(1, sizeof *set + count * sizeof *set->bindings);
    if (!set) return NULL;
    set->weights = (weir_weights){set->bindings, count};
    return &set->weights;
}

weir_status weir__weights_upload(weir_weights *weights, size_t index, const weir_tensor *wanted,
                                 weir_context *context, const weir_tensor_file *file,
                                 const weir_tensor *stored, weir_error *error) {
    weight_set *set = WEIR__CONTAINER(weights, weight_set, weights);
    char *name = weir__strdup(wanted->name);
    if (!name) return weir__no_memory(error);
    weir_buffer *buffer = weir_buffer_new(context, wanted->type, stored->count, error);
    set->bindings[index] = weir_bind_buffer(name, buffer);
    if (!buffer) return error->status;
    weir_status status = weir_tensor_upload(file, stored, buffer, error);
    if (status) return status;
    return weir_buffer_seal(buffer, error);
}

void weir_weights_free(weir_weights *weights) {
    if (!weights) return;
    for (size_t i = 0; i < weights->count; i++) {
        weir_unref(weights->bindings[i].arg.as.buffer);
        free((char *)weights->bindings[i].name);
    }
    free(WEIR__CONTAINER(weights, weight_set, weights));
}
