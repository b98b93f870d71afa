#include "graph/pipeline/json/reader.h"

weir__json_cursor weir__json_on_trial(const weir__json_reader *reader, const weir__json_cursor *at) {
    weir__json_cursor cursor = *at;
    cursor.reporter = &reader->trial;
    return cursor;
}

const char *weir__json_location(const weir__json_reader *reader, const weir__json_cursor *at) {
    return weir__model_text(reader->model, at->reporter, "%s", weir__cursor_path(at).text);
}

const char *weir__json_keep_text(const weir__json_reader *reader, const weir__json_cursor *at,
                                 const char *what) {
    const char *text = weir__cursor_read_text(at, what);
    return text ? weir__model_text(reader->model, at->reporter, "%s", text) : NULL;
}

const char *weir__json_file_path(const weir__json_reader *reader, const weir__json_cursor *entry) {
    weir__json_cursor at = weir__cursor_member(entry, "path");
    const char *given = weir__cursor_read_text(&at, "a file's path");
    if (!given) return NULL;
    return weir__model_text(reader->model, at.reporter, "%s%s", *given == '/' ? "" : reader->folder, given);
}

weir__model_tensor *weir__json_find_tensor(const weir__json_reader *reader, const weir__json_cursor *at) {
    const weir__model *model = reader->model;
    const char *name = json_string_value(at->value);
    weir__model_tensor *tensor = name ? weir__model_find_tensor(model, name) : NULL;
    if (tensor) return tensor;
    weir__word_list known = {0};
    for (size_t i = 0; i < weir__model_tensor_count(model); i++)
        weir__word_list_add(&known, model->tensors[i].name);
    weir__cursor_expected(at, "the name of an input, output, weight or temp (%s)", known.text);
    return NULL;
}
