#include "graph/pipeline/model/network/support.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "graph/pipeline/model/operators/table.h"

#include <stdarg.h>

enum { MAX_GAPS = 64, MAX_GAP_BYTES = 72 };

typedef struct {
    struct {
        char what[MAX_GAP_BYTES];
        const weir__node *node; /* the first that needs it; NULL for a port */
    } items[MAX_GAPS];
    size_t count;
    bool has_more;
} gap_list;

__attribute__((format(printf, 3, 4))) static void add_gap(gap_list *gaps, const weir__node *node,
                                                          const char *format, ...) {
    char whole[2 * MAX_GAP_BYTES], what[MAX_GAP_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(whole, sizeof whole, format, arguments);
    va_end(arguments);
    snprintf(what, sizeof what, "%.*s", (int)weir__text_head_length(whole, sizeof what - 1), whole);
    for (size_t i = 0; i < gaps->count; i++)
        if (strcmp(gaps->items[i].what, what) == 0) return;
    if (gaps->count == MAX_GAPS) {
        gaps->has_more = true;
        return;
    }
    memcpy(gaps->items[gaps->count].what, what, sizeof what);
    gaps->items[gaps->count++].node = node;
}

static void check_attributes(const weir__node *node, gap_list *gaps) {
    for (const weir__attribute *each = node->attributes; each < node->attributes + node->attribute_count;
         each++) {
        char lacking[MAX_GAP_BYTES];
        if (!weir__takes_attribute(node->definition, each, lacking, sizeof lacking))
            add_gap(gaps, node, "%s with %s", node->kind, lacking);
        else if (each->tensor && !each->tensor->type)
            add_gap(gaps, node, "the type of %s's %s", node->kind, each->name);
    }
}

static bool has_bit(uint32_t bits, size_t index) {
    return index < 32 && (bits >> index & 1);
}

/* `is_data` says which tensors depend on the values of the model's inputs. */
static void check_inputs(const weir__graph *graph, const weir__node *node, bool *is_data, gap_list *gaps) {
    const weir__operator *definition = node->definition;
    bool reads_data = false;
    for (size_t i = 0; i < node->input_count; i++) {
        uint32_t tensor = node->inputs[i];
        if (tensor == WEIR__NO_TENSOR) continue;
        if (graph->initial[tensor] && !graph->initial[tensor]->type)
            add_gap(gaps, node, "the type of a weight of %s", node->kind);
        if (!is_data[tensor] || has_bit(definition->unread_inputs, i)) continue;
        if (has_bit(definition->shape_inputs, i))
            add_gap(gaps, node, "%s whose input %zu depends on data", node->kind, i);
        reads_data = true;
    }
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] != WEIR__NO_TENSOR) is_data[node->outputs[i]] = reads_data;
}

static void check_ports(const weir__port *ports, size_t count, const char *side, gap_list *gaps) {
    for (size_t i = 0; i < count; i++)
        if (!ports[i].type) add_gap(gaps, NULL, "the type of the %s '%s'", side, ports[i].name);
}

/* Nodes have the ends of their names, or with a `name_bytes` of 0 their numbers. Returns how many gaps fit.
 */
static size_t write_list(const gap_list *gaps, size_t name_bytes, char *text, size_t size) {
    size_t used = 0;
    for (size_t i = 0; i < gaps->count; i++) {
        const weir__node *node = gaps->items[i].node;
        const char *name = node ? weir__text_tail(node->name, name_bytes) : "";
        char where[96] = "";
        if (*name)
            snprintf(where, sizeof where, " (node '%s%s')", name == node->name ? "" : "...", name);
        else if (node)
            snprintf(where, sizeof where, " (#%zu)", node->number);
        size_t length =
            (size_t)snprintf(text + used, size - used, "%s%s%s", i ? ", " : "", gaps->items[i].what, where);
        if (length >= size - used) {
            text[used] = '\0';
            return i;
        }
        used += length;
    }
    return gaps->count;
}

static weir_status report(const gap_list *gaps, size_t max_bytes, weir_error *error) {
    static const size_t name_bytes[] = {64, 24, 0};
    static const char start[] = "weir does not support ", more[] = ", and more";
    char list[sizeof error->message];
    size_t listed = 0, size = WEIR__MIN(max_bytes, sizeof list) - sizeof start - sizeof more;
    for (size_t i = 0; i < WEIR__LENGTH(name_bytes) && listed < gaps->count; i++)
        listed = write_list(gaps, name_bytes[i], list, size);
    weir__replace_controls(list);
    return weir_fail(error, WEIR_ERR_UNSUPPORTED, "%s%s%s", start, list,
                     listed < gaps->count || gaps->has_more ? more : "");
}

static weir_status check_arity(const weir__node *node, weir_error *error) {
    const weir__operator *definition = node->definition;
    if (node->input_count < definition->min_inputs || node->input_count > definition->max_inputs)
        return WEIR__INVALID(error, "%s: expected %u to %u inputs, found %zu", weir__describe_node(node).text,
                             definition->min_inputs, definition->max_inputs, node->input_count);
    size_t required = definition->max_inputs == WEIR__ANY_NUMBER ? node->input_count : definition->min_inputs;
    for (size_t i = 0; i < required; i++)
        if (node->inputs[i] == WEIR__NO_TENSOR)
            return WEIR__INVALID(error, "%s: input %zu is left out", weir__describe_node(node).text, i);
    return WEIR_OK;
}

weir_status weir__check_support(weir__graph *graph, size_t max_bytes, weir_error *error) {
    bool *is_data = weir__calloc(graph->tensor_count, sizeof *is_data);
    if (!is_data) return weir__no_memory(error);
    for (size_t i = 0; i < graph->ports.input_count; i++) is_data[graph->input_tensors[i]] = true;
    gap_list gaps = {0};
    for (weir__node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        node->definition = weir__operator_of(node->kind);
        if (!node->definition) {
            add_gap(&gaps, node, "%s", node->kind);
            continue;
        }
        check_attributes(node, &gaps);
        check_inputs(graph, node, is_data, &gaps);
    }
    free(is_data);
    check_ports(graph->ports.inputs, graph->ports.input_count, "input", &gaps);
    check_ports(graph->ports.outputs, graph->ports.output_count, "output", &gaps);
    if (gaps.count) return report(&gaps, max_bytes, error);

    weir_status status = WEIR_OK;
    for (size_t i = 0; !status && i < graph->node_count; i++) status = check_arity(&graph->nodes[i], error);
    return status;
}
