#include "sources.h"

#include "log.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { MAX_VERSION_DIGITS = 18 };

static weir_status fail_for_memory(weir_error *error) {
    return weir_fail(error, WEIR_ERR_NO_MEMORY, "out of memory");
}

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

/* model.onnx, or else model.json, or else the folder's only ONNX file; or NULL. */
static char *find_model_in(const char *folder) {
    static const char *const names[] = {"model.onnx/model.onnx", "model.onnx", "model.json"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        struct stat status;
        char *path = join(folder, names[i]);
        if (path && stat(path, &status) == 0) return path;
        free(path);
    }
    listing files = list_folder(folder, is_onnx);
    char *path = files.count == 1 ? join(folder, files.entries[0]->d_name) : NULL;
    free_listing(files);
    return path;
}

/* The highest version that has a model. Its path is NULL if there is none. */
static model_file find_latest(const char *folder) {
    model_file found = {0};
    listing versions = list_folder(folder, is_version);
    for (int i = versions.count - 1; i >= 0 && !found.path; i--) {
        char *path = join(folder, versions.entries[i]->d_name);
        if (path) found.path = find_model_in(path);
        found.version = strtoull(versions.entries[i]->d_name, NULL, 10);
        free(path);
    }
    free_listing(versions);
    return found;
}

/* The model's file says all else that weir needs. */
static size_t read_max_batch(const char *folder) {
    static const char key[] = "max_batch_size";
    char *path = join(folder, "config.pbtxt"), line[256];
    FILE *file = path ? fopen(path, "re") : NULL;
    free(path);
    size_t max_batch = 0;
    while (file && fgets(line, sizeof line, file)) {
        line[strcspn(line, "#")] = '\0';
        const char *found = strstr(line, key);
        if (found && (found == line || found[-1] != '_'))
            max_batch = strtoull(found + strlen(key) + strspn(found + strlen(key), " \t:"), NULL, 10);
    }
    if (file) fclose(file);
    return max_batch;
}

weir_status source_find_file(const source *from, model_file *found, weir_error *error) {
    if (!from->has_versions) {
        *found = (model_file){.path = strdup(from->path), .version = 1};
        return found->path ? WEIR_OK : fail_for_memory(error);
    }
    *found = find_latest(from->path);
    found->max_batch = read_max_batch(from->path);
    if (found->path) return WEIR_OK;
    return weir_fail(error, WEIR_ERR_INVALID, "%s: no numbered folder there has a model.onnx", from->path);
}

static weir_status add(source_list *list, const char *path, const char *name, weir_error *error) {
    source *items = realloc(list->items, (list->count + 1) * sizeof *items);
    if (!items) return fail_for_memory(error);
    list->items = items;
    source *added = &items[list->count++];
    *added = (source){strdup(path), name ? strdup(name) : NULL, .has_versions = name != NULL};
    return added->path && (added->name || !name) ? WEIR_OK : fail_for_memory(error);
}

static bool has_versions(const char *folder) {
    model_file latest = find_latest(folder);
    free(latest.path);
    return latest.path != NULL;
}

static weir_status add_entry(source_list *list, const char *folder, const struct dirent *entry,
                             weir_error *error) {
    char *path = join(folder, entry->d_name);
    if (!path) return fail_for_memory(error);
    if (!is_folder(path)) {
        if (is_onnx(entry)) add(list, path, NULL, error);
    } else if (has_versions(path)) {
        add(list, path, entry->d_name, error);
    } else {
        log_line("leaving out %s, since no numbered folder there has a model.onnx", path);
    }
    free(path);
    return error->status;
}

weir_status sources_add(source_list *list, const char *path, weir_error *error) {
    if (!is_folder(path)) return add(list, path, NULL, error);
    if (has_versions(path)) {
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
