#include "graph/pipeline/model/network/network.h"

#include "core/base/error.h"
#include "graph/pipeline/model/network/support.h"
#include "graph/pipeline/tensor/path_error.h"

#include <limits.h>
#include <unistd.h>

enum { MIN_SHED_BYTES = 256 << 10 };

/* Links are not resolved, since a model's other files lie beside the link. */
static char *absolute(const char *path) {
    char folder[PATH_MAX], *whole;
    if (*path == '/' || !getcwd(folder, sizeof folder)) return weir__strdup(path);
    return weir__allocation_must_fail() || asprintf(&whole, "%s/%s", folder, path) < 0 ? NULL : whole;
}

static weir_status fill(weir__network *network, const char *path, weir_error *cause) {
    enum { MAX_SHOWN_PATH_BYTES = 205 };
    network->path = absolute(path);
    if (!network->path) return weir__no_memory(cause);
    size_t room = sizeof cause->message - WEIR__MIN(strlen(path) + sizeof ": ", MAX_SHOWN_PATH_BYTES);
    if (network->read(network->path, &network->graph, cause) || weir__graph_prune(&network->graph, cause) ||
        weir__check_support(&network->graph, room, cause))
        return cause->status;
    network->nn = weir_nn_new(network->context, cause);
    return cause->status;
}

weir__network *weir__network_load(weir_context *context, const char *path, weir__graph_reader *read,
                                  weir_type precision, weir_error *error) {
    weir__network *network = weir__calloc(1, sizeof *network);
    if (!network) {
        weir__path_no_memory(path, error);
        return NULL;
    }
    *network = (weir__network){.context = weir_ref(context), .precision = precision, .read = read};
    pthread_mutex_init(&network->compile_lock, NULL);
    pthread_mutex_init(&network->plan_lock, NULL);
    weir_error cause = {0};
    if (fill(network, path, &cause) == WEIR_OK) return network;
    weir__replace_controls(cause.message);
    weir__path_fail(path, error, cause.status, "%s", cause.message);
    weir__network_free(network);
    return NULL;
}

void weir__network_free(weir__network *network) {
    if (!network) return;
    for (size_t i = 0; i < network->plan_count; i++) weir_handle_unref(network->plans[i]);
    for (size_t i = 0; i < WEIR__MAX_PROOFS; i++) free(network->proofs[i]);
    weir__graph_free(&network->graph);
    pthread_mutex_destroy(&network->compile_lock);
    pthread_mutex_destroy(&network->plan_lock);
    weir_unref(network->nn);
    weir_unref(network->context);
    free(network->path);
    free(network);
}

weir__ports weir__network_ports(const weir__network *network) {
    return network->graph.ports;
}

void weir__network_shed_weights(weir__network *network) {
    for (size_t i = 0; i < network->graph.weight_count; i++) {
        weir__weight *weight = network->graph.weights[i];
        if (!weight->is_laid_out || weight->is_needed ||
            weir__shape_count(&weight->shape) * (int64_t)weir_type_size(weight->type) < MIN_SHED_BYTES)
            continue;
        free(weight->data);
        weight->data = NULL;
    }
}

static bool has_same_weights(const weir__graph *a, const weir__graph *b) {
    if (a->stamp != b->stamp || a->weight_count != b->weight_count) return false;
    for (size_t i = 0; i < a->weight_count; i++)
        if (a->weights[i]->type != b->weights[i]->type ||
            !weir__shape_equals(&a->weights[i]->shape, &b->weights[i]->shape))
            return false;
    return true;
}

weir_status weir__network_restore_weights(void *data, weir_error *error) {
    weir__network *network = data;
    weir__graph again = {0};
    weir_error cause = {0};
    if (network->read(network->path, &again, &cause) == WEIR_OK && !has_same_weights(&network->graph, &again))
        weir_fail(&cause, WEIR_ERR_INVALID, "it has changed since it was loaded");
    for (size_t i = 0; !cause.status && i < again.weight_count; i++) {
        weir__weight *weight = network->graph.weights[i];
        if (weight->data) continue;
        weight->data = again.weights[i]->data;
        again.weights[i]->data = NULL;
    }
    weir__graph_free(&again);
    if (!cause.status) return WEIR_OK;
    return weir_fail(error, cause.status, "these sizes need weights from the model's file, but %s",
                     cause.message);
}
