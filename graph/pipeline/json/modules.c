#include "graph/pipeline/json/modules.h"

#include "core/base/heap.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_MODULES = 1024 };

static bool read_signatures(const weir__json_cursor *at, weir_signature *signatures) {
    if (at->value && !json_is_object(at->value))
        return weir__cursor_expected(at, "an object with a signature for each kernel");
    WEIR__FOR_EACH_MEMBER(entry, at) {
        if (!json_is_string(entry.value))
            return weir__cursor_expected(&entry, "a signature such as \"u32 n, inout f32 x[n]\"");
        signatures[entry.index] = (weir_signature){entry.key, json_string_value(entry.value)};
    }
    return true;
}

static weir_module *load_module(const weir__json_reader *reader, const weir__json_cursor *entry) {
    weir__json_cursor listed = weir__cursor_member(entry, "signatures");
    size_t count = json_object_size(listed.value);
    weir_signature *signatures = weir__calloc(count + 1, sizeof *signatures);
    const char *path = weir__json_file_path(reader, entry);
    weir_module *module = NULL;
    if (!signatures) {
        weir__cursor_no_memory(entry);
    } else if (path && read_signatures(&listed, signatures)) {
        weir_error cause = {0};
        module = weir_module_load_file(
            reader->model->context, path,
            WEIR_MODULE_OPTIONS(.signatures = signatures, .signature_count = count), &cause);
        if (!module) weir__cursor_propagate(entry, &cause);
    }
    free(signatures);
    return module;
}

bool weir__json_read_modules(weir__json_reader *reader, const weir__json_cursor *root) {
    weir__json_cursor at = weir__cursor_member(root, "modules");
    size_t count = json_object_size(at.value);
    if (at.value && !json_is_object(at.value))
        return weir__cursor_expected(&at, "an object of named modules");
    if (count > MAX_MODULES)
        return weir__cursor_fail(&at, WEIR_ERR_LIMIT, "%zu modules are past the limit of %d", count,
                                 MAX_MODULES);
    reader->modules = weir__calloc(count, sizeof *reader->modules);
    if (!reader->modules) return weir__cursor_no_memory(&at);
    WEIR__FOR_EACH_MEMBER(entry, &at) {
        if (!*entry.key || strchr(entry.key, '.') || strcmp(entry.key, "nn") == 0)
            return weir__cursor_fail(&entry, WEIR_ERR_INVALID,
                                     "expected a name with no '.', other than \"nn\", which is built in");
        if (!weir__cursor_check_object(&entry, WEIR__KEYS("path", "signatures"))) return false;
        weir_module *module = load_module(reader, &entry);
        if (!module) return false;
        reader->modules[reader->module_count++] = (weir__named_module){entry.key, module};
    }
    return true;
}
