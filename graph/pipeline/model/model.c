#include "graph/pipeline/model/model.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *const weir__section_names[WEIR__SECTION_COUNT] = {"inputs", "outputs", "weights", "temps"};

bool weir__model_init(weir__model *model, weir_context *context, const weir__reporter *reporter) {
    model->context = weir_ref(context);
    model->file = weir__model_text(model, reporter, "%s", reporter->file);
    return model->file != NULL;
}

void weir__model_free(weir__model *model) {
    weir_weights_free(model->weights);
    for (size_t i = 0; i < model->step_count; i++) weir_unref(model->steps[i].kernel);
    for (size_t i = 0; i < model->network_count; i++) weir__network_free(model->networks[i].network);
    weir_unref(model->nn);
    weir__arena_free(&model->arena);
    weir_unref(model->context);
}

weir__reporter weir__model_reporter(const weir__model *model, const size_t *sizes, weir_error *error) {
    return (weir__reporter){.file = model->file,
                            .dimensions = model->dimensions,
                            .sizes = sizes,
                            .size_count = sizes ? model->dimension_count : 0,
                            .error = error};
}

void *weir__model_alloc(weir__model *model, size_t count, size_t size, const weir__reporter *reporter) {
    /* Each call counts as an allocation, so that tests can fail it even where the arena has room. */
    void *memory = weir__allocation_must_fail() ? NULL : weir__arena_take(&model->arena, count * size);
    if (!memory) {
        weir__model_no_memory(reporter, "");
        return NULL;
    }
    return memset(memory, 0, count * size);
}

const char *weir__model_text(weir__model *model, const weir__reporter *reporter, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = weir__model_alloc(model, size, 1, reporter);
    if (!text) return NULL;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

bool weir__model_reserve_tensors(weir__model *model, const size_t counts[WEIR__SECTION_COUNT],
                                 const weir__reporter *reporter) {
    for (weir__section section = 0; section < WEIR__SECTION_COUNT; section++)
        model->section_start[section + 1] = model->section_start[section] + counts[section];
    model->tensors =
        weir__model_alloc(model, weir__model_tensor_count(model), sizeof *model->tensors, reporter);
    return model->tensors != NULL;
}

weir__model_tensor *weir__model_find_tensor(const weir__model *model, const char *name) {
    return weir__table_get(&model->tensors_by_name, (weir__key){name, WEIR__BY_NAME});
}

weir__model_tensor *weir__model_declare(weir__model *model, weir__section section, size_t index,
                                        const char *name, const char *location,
                                        const weir__reporter *reporter) {
    const weir__model_tensor *earlier = weir__model_find_tensor(model, name);
    if (earlier) {
        weir__model_fail(reporter, location, WEIR_ERR_INVALID, "expected a new name, found one of the %s",
                         weir__section_names[earlier->section]);
        return NULL;
    }
    weir__model_tensor *tensor = &weir__model_section(model, section)[index];
    *tensor = (weir__model_tensor){.name = name, .location = location, .section = section};
    if (!weir__table_put(&model->tensors_by_name, &model->arena, (weir__key){name, WEIR__BY_NAME}, tensor)) {
        weir__model_no_memory(reporter, location);
        return NULL;
    }
    return tensor;
}
