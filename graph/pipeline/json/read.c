#include "graph/pipeline/json/read.h"

#include "graph/pipeline/json/declarations.h"
#include "graph/pipeline/json/document.h"
#include "graph/pipeline/json/modules.h"
#include "graph/pipeline/json/networks.h"
#include "graph/pipeline/json/steps.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

/* Links are not resolved, so that a reload follows a link that has been pointed at new weights. */
static const char *absolute_folder_of(weir__model *model, const weir__reporter *reporter) {
    const char *path = model->file, *slash = strrchr(path, '/');
    int length = slash ? (int)(slash - path) + 1 : 0;
    char current[PATH_MAX];
    if (*path == '/' || !getcwd(current, sizeof current))
        return weir__model_text(model, reporter, "%.*s", length, path);
    return weir__model_text(model, reporter, "%s/%.*s", current, length, path);
}

static bool read_document(weir__json_reader *reader, const weir__json_cursor *root) {
    reader->folder = absolute_folder_of(reader->model, root->reporter);
    if (!reader->folder) return false;
    if (!weir__json_read_declarations(reader, root)) return false;
    if (!weir__json_read_modules(reader, root)) return false;
    if (!weir__json_read_networks(reader, root)) return false;
    return weir__json_read_steps(reader, root);
}

bool weir__json_read_model(weir__model *model, const weir_pipeline_options *options, weir_error *error) {
    weir__reporter reporter = weir__model_reporter(model, NULL, error);
    weir__json_cursor root = {.reporter = &reporter};
    root.value = weir__document_read(&root);
    if (!root.value) return false;
    weir__json_reader reader = {.model = model, .options = options};
    bool ok = read_document(&reader, &root);
    for (size_t i = 0; i < reader.module_count; i++) weir_unref(reader.modules[i].module);
    free(reader.modules);
    json_decref(root.value);
    return ok;
}
