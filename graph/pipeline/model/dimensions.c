#include "graph/pipeline/model/dimensions.h"

#include <string.h>

size_t weir__model_find_dimension(const weir__model *model, const char *name) {
    size_t index = 0;
    while (index < model->dimension_count && strcmp(model->dimensions[index].name, name) != 0) index++;
    return index;
}

bool weir__model_add_dimension(weir__model *model, weir_dimension dimension, const char *location,
                               const weir__reporter *reporter) {
    if (model->dimension_count == WEIR__MAX_DIMENSIONS)
        return weir__model_fail(reporter, location, WEIR_ERR_LIMIT,
                                "the file is past the limit of %d named dimensions", WEIR__MAX_DIMENSIONS);
    dimension.name = weir__model_text(model, reporter, "%s", dimension.name);
    if (!dimension.name) return false;
    model->dimensions[model->dimension_count++] = dimension;
    return true;
}

size_t weir__model_min_size(const weir__model *model) {
    return model->is_network ? 0 : 1;
}

size_t weir__model_max_size(const weir__model *model, size_t dimension) {
    size_t max = model->dimensions[dimension].max;
    return max ? max : WEIR__MAX_MODEL_TENSOR_BYTES;
}

static bool refuse_name(const weir__model *model, const char *name, const weir__reporter *reporter) {
    weir__word_list known = {0};
    for (size_t i = 0; i < model->dimension_count; i++)
        weir__word_list_add(&known, model->dimensions[i].name);
    return weir__model_fail(reporter, "", WEIR_ERR_INVALID,
                            "there is no dimension \"%.*s\"; the file has: %s", weir__quoted_length(name),
                            name, model->dimension_count ? known.text : "none");
}

bool weir__model_limit_dimension(const weir__model *model, weir_dimension limit, weir_dimension *dimensions,
                                 const weir__reporter *reporter) {
    if (!limit.name) return weir__model_fail(reporter, "", WEIR_ERR_INVALID, "a dimension has no name");
    size_t index = weir__model_find_dimension(model, limit.name);
    if (index == model->dimension_count) return refuse_name(model, limit.name, reporter);
    if (limit.max > weir__model_max_size(model, index))
        return weir__model_fail(reporter, "", WEIR_ERR_INVALID,
                                "expected a maximum of at most %zu for %s, found %zu",
                                weir__model_max_size(model, index), limit.name, limit.max);
    if (limit.max) dimensions[index].max = limit.max;
    return true;
}

bool weir__model_limit_dimensions(weir__model *model, const weir_pipeline_options *options,
                                  const weir__reporter *reporter) {
    for (size_t i = 0; i < options->dimension_count; i++)
        if (!weir__model_limit_dimension(model, options->dimensions[i], model->dimensions, reporter))
            return false;
    return true;
}

bool weir__model_check_sizes(const weir__model *model, const size_t *sizes, weir_error *error) {
    weir__reporter reporter = weir__model_reporter(model, NULL, error);
    if (!sizes && model->dimension_count)
        return weir__model_fail(&reporter, "", WEIR_ERR_INVALID,
                                "expected a size for each dimension, found NULL");
    for (size_t i = 0; i < model->dimension_count; i++) {
        size_t min = weir__model_min_size(model), max = weir__model_max_size(model, i);
        if (sizes[i] < min || sizes[i] > max)
            return weir__model_fail(&reporter, "", WEIR_ERR_INVALID, "expected %s from %zu to %zu, found %zu",
                                    model->dimensions[i].name, min, max, sizes[i]);
    }
    return true;
}

static bool check_batch(const weir__model *model, size_t batch, const weir__reporter *reporter) {
    if (batch == 1) return true;
    if (!model->has_batch)
        return weir__model_fail(reporter, "", WEIR_ERR_INVALID, "expected a batch of 1, since %s, found %zu",
                                model->is_network ? "the first input does not start with a named dimension"
                                                  : "the file has no \"batch\" key",
                                batch);
    size_t max = weir__model_max_size(model, 0);
    if (batch > 0 && batch <= max) return true;
    return weir__model_fail(reporter, model->dimensions[0].name, WEIR_ERR_INVALID,
                            "expected a batch from 1 to %zu, found %zu", max, batch);
}

bool weir__model_sizes_at_batch(const weir__model *model, size_t batch, size_t *sizes, weir_error *error) {
    weir__reporter reporter = weir__model_reporter(model, NULL, error);
    if (!check_batch(model, batch, &reporter)) return false;
    for (size_t i = 0; i < model->dimension_count; i++) {
        sizes[i] = i == 0 && model->has_batch ? batch : model->dimensions[i].max;
        if (!sizes[i])
            return weir__model_fail(
                &reporter, "", WEIR_ERR_INVALID,
                "%s has no maximum, so a batch alone does not give its size; set a maximum "
                "with weir_pipeline_load_with(), or pass every size to weir_pipeline_op_at()",
                model->dimensions[i].name);
    }
    return true;
}
