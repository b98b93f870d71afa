#include "graph/pipeline/json/arguments.h"

#include "core/base/heap.h"
#include "graph/pipeline/json/number.h"
#include "graph/pipeline/model/call.h"
#include "graph/pipeline/model/step.h"

#include <string.h>

typedef struct {
    const weir__json_reader *reader;
    const weir__json_cursor *inputs, *outputs;
    weir__model_step *step;
    const char **keys; /* room for a name for each parameter, and a NULL */
} argument_reader;

static const weir__json_cursor *object_of(const argument_reader *r, const weir__step_param *param) {
    return param->mode == WEIR_MODE_OUT ? r->outputs : r->inputs;
}

/* An object that has no parameters may be left out. */
static bool check_keys(const argument_reader *r, const weir__json_cursor *object) {
    size_t count = 0;
    for (size_t i = 0; i < r->step->argument_count; i++) {
        const weir__step_param *param = &r->step->params[i];
        bool is_repeated = count > 0 && strcmp(r->keys[count - 1], param->name) == 0;
        if (object_of(r, param) == object && !is_repeated) r->keys[count++] = param->name;
    }
    r->keys[count] = NULL;
    if (!object->value && !count) return true;
    return weir__cursor_check_object(object, r->keys);
}

static bool check_members(const argument_reader *r, const weir__json_cursor *at) {
    size_t count = 0;
    for (size_t i = 0; i < r->step->argument_count; i++)
        if (strcmp(r->step->params[i].name, at->key) == 0) r->keys[count++] = r->step->params[i].member;
    r->keys[count] = NULL;
    return weir__cursor_check_object(at, r->keys);
}

static bool read_tensor(const argument_reader *r, const weir__step_param *param,
                        weir__step_argument *argument) {
    weir__json_cursor at = weir__cursor_member(object_of(r, param), param->name);
    argument->location = weir__json_location(r->reader, &at);
    if (!argument->location) return false;
    if (param->is_optional && !at.value) return true;
    if ((param->is_optional || param->may_be_null) && json_is_null(at.value)) return true;
    argument->tensor = weir__json_find_tensor(r->reader, &at);
    return argument->tensor != NULL;
}

static bool read_choice(const weir__json_cursor *at, const char *const *choices, weir_arg *value) {
    const char *text = json_string_value(at->value);
    weir__word_list known = {0};
    for (int64_t i = 0; choices[i]; i++) {
        if (text && strcmp(text, choices[i]) == 0) {
            *value = weir__integer_arg(value->type, i);
            return true;
        }
        weir__word_list_add(&known, choices[i]);
    }
    return weir__cursor_expected(at, "one of (%s)", known.text);
}

static bool read_value(const argument_reader *r, const weir__json_cursor *at, const weir__step_param *param,
                       weir__step_argument *argument) {
    if (param->is_optional && !at->value) return true;
    argument->location = weir__json_location(r->reader, at);
    if (!argument->location) return false;
    if (param->choices) return read_choice(at, param->choices, &argument->scalar);
    return weir__json_read_scalar(r->reader, at, argument);
}

static bool read_scalar(const argument_reader *r, const weir__step_param *param,
                        weir__step_argument *argument) {
    weir__json_cursor at = weir__cursor_member(r->inputs, param->name);
    if (param->is_optional && !at.value) return true;
    if (param->length) {
        if (json_array_size(at.value) != param->length)
            return weir__cursor_expected(&at, "an array of %u sizes", param->length);
        weir__json_cursor element = weir__cursor_element(&at, param->element);
        return read_value(r, &element, param, argument);
    }
    if (param->member) {
        if (!check_members(r, &at)) return false;
        weir__json_cursor member = weir__cursor_member(&at, param->member);
        return read_value(r, &member, param, argument);
    }
    return read_value(r, &at, param, argument);
}

/* The tensors come first, since a scalar may take its type from them. */
static bool read_all(const argument_reader *r) {
    weir__model_step *step = r->step;
    if (!check_keys(r, r->inputs)) return false;
    if (r->outputs != r->inputs && !check_keys(r, r->outputs)) return false;
    for (size_t i = 0; i < step->argument_count; i++)
        if (step->params[i].mode && !read_tensor(r, &step->params[i], &step->arguments[i])) return false;
    if (!weir__model_connect_step(r->reader->model, step, r->inputs->reporter)) return false;
    for (size_t i = 0; i < step->argument_count; i++)
        if (!step->params[i].mode && !read_scalar(r, &step->params[i], &step->arguments[i])) return false;
    return true;
}

bool weir__json_read_arguments(const weir__json_reader *reader, const weir__json_cursor *inputs,
                               const weir__json_cursor *outputs, weir__model_step *step) {
    const char **keys = (const char **)weir__calloc(step->argument_count + 1, sizeof *keys);
    if (!keys) return weir__cursor_no_memory(inputs);
    bool ok = read_all(&(argument_reader){reader, inputs, outputs, step, keys});
    free((void *)keys);
    return ok;
}
