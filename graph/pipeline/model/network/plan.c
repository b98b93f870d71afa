#include "graph/pipeline/model/network/compile.h"

static bool is_for(const weir__network_plan *plan, const weir_tensor *inputs) {
    for (size_t i = 0; i < plan->input_count; i++)
        if (memcmp(plan->ports[i].tensor.shape, inputs[i].shape, inputs[i].rank * sizeof(size_t)) != 0)
            return false;
    return true;
}

static weir__network_plan *find(weir__network *network, const weir_tensor *inputs) {
    weir__network_plan *found = NULL;
    pthread_mutex_lock(&network->plan_lock);
    for (size_t i = 0; !found && i < network->plan_count; i++) {
        if (!is_for(network->plans[i], inputs)) continue;
        found = weir_handle_ref(network->plans[i]);
        network->last_uses[i] = ++network->uses;
    }
    pthread_mutex_unlock(&network->plan_lock);
    return found;
}

/* The first plan always stays, and with it the weights. */
static size_t least_recently_used(const weir__network *network) {
    size_t oldest = 1;
    for (size_t i = 2; i < network->plan_count; i++)
        if (network->last_uses[i] < network->last_uses[oldest]) oldest = i;
    return oldest;
}

static void keep(weir__network *network, weir__network_plan *plan) {
    pthread_mutex_lock(&network->plan_lock);
    size_t index =
        network->plan_count < WEIR__MAX_PLANS ? network->plan_count++ : least_recently_used(network);
    weir__network_plan *dropped = network->plans[index];
    network->plans[index] = weir_handle_ref(plan);
    network->last_uses[index] = ++network->uses;
    pthread_mutex_unlock(&network->plan_lock);
    weir_handle_unref(dropped);
}

weir__network_plan *weir__network_plan_for(weir__network *network, const weir_tensor *inputs,
                                           weir_error *error) {
    weir__network_plan *plan = find(network, inputs);
    if (plan) return plan;
    pthread_mutex_lock(&network->compile_lock);
    plan = find(network, inputs);
    if (!plan) {
        plan = weir__compile_network(network, inputs, error);
        if (plan) keep(network, plan);
        if (network->plan_count) weir__network_shed_weights(network);
    }
    pthread_mutex_unlock(&network->compile_lock);
    return plan;
}

void weir__network_plan_release(weir__network_plan *plan) {
    weir_handle_unref(plan);
}

const weir_tensor *weir__network_plan_output(const weir__network_plan *plan, size_t index) {
    return &plan->ports[plan->input_count + index].tensor;
}

size_t weir__network_plan_kernels(const weir__network_plan *plan) {
    return plan->kernels;
}

size_t weir__network_plan_weight_bytes(const weir__network_plan *plan) {
    return plan->constants.bytes;
}

weir_device_op *weir__network_plan_op(const weir__network_plan *plan, weir_buffer *const *inputs,
                                      weir_buffer *const *outputs) {
    weir_error error = {0};
    weir_binding *bindings = weir__calloc(plan->port_count, sizeof *bindings);
    if (!bindings) {
        weir__no_memory(&error);
        return weir_op_error(&error);
    }
    size_t count = 0;
    for (size_t i = 0; i < plan->port_count; i++) {
        weir_buffer *buffer = i < plan->input_count ? inputs[i] : outputs[i - plan->input_count];
        if (plan->ports[i].slot[0]) bindings[count++] = weir_bind_buffer(plan->ports[i].slot, buffer);
    }
    weir_device_op *op = weir_op_bind(weir_ref(plan->op), bindings, count);
    free(bindings);
    return op;
}
