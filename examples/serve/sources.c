#include "sources.h"

#include "log.h"
#include "no_memory.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { MAX_VERSION_DIGITS = 18, MAX_TEXT_BYTES = 1 << 20 };

static char *join(const char *folder, const char *name) {
    char *path;
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    return asprintf(&path, "%s%s%s", folder, slash, name) < 0 ? NULL : path;
}

static bool is_folder(const char *path) {
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Editors, macOS and Kubernetes leave hidden files and folders. */
static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static int is_onnx(const struct dirent *entry) {
    const char *extension = strrchr(entry->d_name, '.');
    return is_visible(entry) && extension && strcasecmp(extension, ".onnx") == 0;
}

/* As in Triton, a number with a leading zero is no version. */
static int is_version(const struct dirent *entry) {
    const char *name = entry->d_name;
    size_t digits = strspn(name, "0123456789");
    return !name[digits] && digits <= MAX_VERSION_DIGITS && (name[0] != '0' || digits == 1);
}

typedef struct {
    struct dirent **entries;
    int count; /* -1 if the folder cannot be read */
} listing;

/* In order of name, with numbers by their values. */
static listing list_folder(const char *folder, int (*is_wanted)(const struct dirent *entry)) {
    listing found = {0};
    found.count = scandir(folder, &found.entries, is_wanted, versionsort);
    return found;
}

static void free_listing(listing found) {
    for (int i = 0; i < found.count; i++) free(found.entries[i]);
    free((void *)found.entries);
}

/* The start of a text file, from malloc; or NULL. */
static char *read_text(const char *folder, const char *name) {
    char *path = join(folder, name), *text = calloc(MAX_TEXT_BYTES + 1, 1);
    FILE *file = path && text ? fopen(path, "re") : NULL;
    free(path);
    bool has_text = file && fread(text, 1, MAX_TEXT_BYTES, file) > 0;
    if (file) fclose(file);
    if (has_text) return text;
    free(text);
    return NULL;
}

/* Triton's vLLM back end has a model.json too. */
static bool has_pipeline_file(const char *folder) {
    char *text = read_text(folder, "model.json");
    bool is_pipeline = text && strstr(text, "\"weir\"");
    free(text);
    return is_pipeline;
}

/* model.onnx, or else model.json, or else the folder's only ONNX file; or NULL. */
static char *find_model_in(const char *folder) {
    static const char *const names[] = {"model.onnx/model.onnx", "model.onnx"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        struct stat status;
        char *path = join(folder, names[i]);
        if (path && stat(path, &status) == 0) return path;
        free(path);
    }
    if (has_pipeline_file(folder)) return join(folder, "model.json");
    listing files = list_folder(folder, is_onnx);
    char *path = files.count == 1 ? join(folder, files.entries[0]->d_name) : NULL;
    free_listing(files);
    return path;
}

/* A version whose file is missing may be half copied, so no earlier one takes its place. */
static weir_status find_latest(const char *folder, model_file *found, weir_error *error) {
    *found = (model_file){0};
    listing versions = list_folder(folder, is_version);
    char *path = NULL;
    for (int i = versions.count - 1; i >= 0 && !is_folder(path); i--) {
        free(path);
        path = join(folder, versions.entries[i]->d_name);
        found->version = strtoull(versions.entries[i]->d_name, NULL, 10);
    }
    free_listing(versions);
    if (is_folder(path)) found->path = find_model_in(path);
    if (!is_folder(path))
        weir_fail(error, WEIR_ERR_INVALID,
                  "%s has no version: a folder whose name is a number, with no leading 0", folder);
    else if (!found->path)
        weir_fail(error, WEIR_ERR_INVALID, "%s has no model.onnx", path);
    free(path);
    return error->status;
}

static void blank_comments(char *text) {
    for (char *comment = strchr(text, '#'); comment; comment = strchr(comment, '#'))
        memset(comment, ' ', strcspn(comment, "\n"));
}

/* What follows the first whole word of this name, or NULL. */
static const char *find_field(const char *text, const char *name) {
    for (const char *at = strstr(text, name); at; at = strstr(at + 1, name))
        if (at == text || (at[-1] != '_' && at[-1] != '"')) return at + strlen(name);
    return NULL;
}

/* The model's file says all else that weir needs. Two fields would choose another file, though. */
static void read_config(const char *folder, model_file *found) {
    static const char *const ignored[] = {"version_policy", "default_model_filename"};
    char *text = read_text(folder, "config.pbtxt");
    if (!text) return;
    blank_comments(text);
    const char *value = find_field(text, "max_batch_size");
    if (value) found->max_batch = strtoull(value + strspn(value, " \t\r\n:"), NULL, 0);
    for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++)
        if (find_field(text, ignored[i]))
            log_line("%s: the %s of config.pbtxt is ignored; loading %s", folder, ignored[i], found->path);
    free(text);
}

weir_status source_find_file(const source *from, model_file *found, weir_error *error) {
    if (!from->name) {
        *found = (model_file){.path = strdup(from->path), .version = 1};
        return found->path ? WEIR_OK : fail_for_memory(error);
    }
    if (find_latest(from->path, found, error)) return error->status;
    read_config(from->path, found);
    return WEIR_OK;
}

static weir_status add(source_list *list, const char *path, const char *name, weir_error *error) {
    source *items = realloc(list->items, (list->count + 1) * sizeof *items);
    if (!items) return fail_for_memory(error);
    list->items = items;
    source *added = &items[list->count++];
    *added = (source){strdup(path), name ? strdup(name) : NULL};
    return added->path && (added->name || !name) ? WEIR_OK : fail_for_memory(error);
}

static bool has_model(const char *folder, weir_error *why_not) {
    model_file latest;
    weir_status status = find_latest(folder, &latest, why_not);
    free(latest.path);
    return status == WEIR_OK;
}

static weir_status add_entry(source_list *list, const char *folder, const struct dirent *entry,
                             weir_error *error) {
    char *path = join(folder, entry->d_name);
    if (!path) return fail_for_memory(error);
    weir_error why_not = {0};
    if (!is_folder(path)) {
        if (is_onnx(entry)) add(list, path, NULL, error);
    } else if (has_model(path, &why_not)) {
        add(list, path, entry->d_name, error);
    } else {
        log_line("leaving out %s: %s", entry->d_name, why_not.message);
    }
    free(path);
    return error->status;
}

weir_status sources_add(source_list *list, const char *path, weir_error *error) {
    if (!is_folder(path)) return add(list, path, NULL, error);
    if (has_model(path, &(weir_error){0})) {
        char whole[PATH_MAX];
        return add(list, path, basename(realpath(path, whole) ? whole : path), error);
    }
    size_t before = list->count;
    listing found = list_folder(path, is_visible);
    if (found.count < 0) return weir_fail(error, WEIR_ERR_INVALID, "%s: %s", path, strerror(errno));
    for (int i = 0; i < found.count && !error->status; i++) add_entry(list, path, found.entries[i], error);
    free_listing(found);
    if (list->count > before || error->status) return error->status;
    return weir_fail(error, WEIR_ERR_INVALID, "%s: it has no ONNX file, and no NAME/VERSION/model.onnx",
                     path);
}

void sources_free(source_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].path);
        free(list->items[i].name);
    }
    free(list->items);
}
