#include "graph/pipeline/json/networks.h"

#include "graph/pipeline/onnx/onnx.h"
#include "graph/pipeline/tensor/convert.h"

enum { MAX_NETWORKS = 1024 };

/* 0 if it is left out. */
static bool read_precision(const weir__json_cursor *at, weir_type *precision) {
    const char *text = json_string_value(at->value);
    *precision = text ? weir__element_type_named(text) : 0;
    if (!at->value || *precision == WEIR_F32 || *precision == WEIR_F16 || *precision == WEIR_BF16)
        return true;
    return weir__cursor_expected(at, "a precision (f32, f16, bf16)");
}

static bool read_network(const weir__json_reader *reader, const weir__json_cursor *entry) {
    weir__model *model = reader->model;
    if (!weir__cursor_check_object(entry, WEIR__KEYS("path", "precision"))) return false;
    weir__json_cursor at = weir__cursor_member(entry, "precision");
    weir_type precision;
    if (!read_precision(&at, &precision)) return false;
    if (reader->options->precision) precision = reader->options->precision;
    const char *path = weir__json_file_path(reader, entry);
    const char *name = weir__model_text(model, entry->reporter, "%s", entry->key);
    if (!path || !name) return false;

    weir_error cause = {0};
    weir__network *network = weir__onnx_read(model->context, path, precision, &cause);
    if (!network) return weir__cursor_propagate(entry, &cause);
    model->networks[model->network_count++] = (weir__model_network){.name = name, .network = network};
    return true;
}

bool weir__json_read_networks(const weir__json_reader *reader, const weir__json_cursor *root) {
    weir__model *model = reader->model;
    weir__json_cursor at = weir__cursor_member(root, "models");
    size_t count = json_object_size(at.value);
    if (at.value && !json_is_object(at.value)) return weir__cursor_expected(&at, "an object of named models");
    if (count > MAX_NETWORKS)
        return weir__cursor_fail(&at, WEIR_ERR_LIMIT, "%zu models are past the limit of %d", count,
                                 MAX_NETWORKS);
    model->networks = weir__model_alloc(model, count, sizeof *model->networks, at.reporter);
    if (!model->networks) return false;
    WEIR__FOR_EACH_MEMBER(entry, &at) {
        if (!read_network(reader, &entry)) return false;
    }
    return true;
}
