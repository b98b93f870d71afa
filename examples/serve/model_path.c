#include "model_path.h"

#include <stdio.h>
#include <string.h>

/* What follows these whole segments at the start of a path, or NULL. */
static const char *skip_segments(const char *path, const char *segments) {
    size_t length = strlen(segments);
    bool matches = strncmp(path, segments, length) == 0 && (path[length] == '/' || !path[length]);
    return matches ? path + length : NULL;
}

bool path_is(const char *path, const char *expected) {
    const char *rest = skip_segments(path, expected);
    return rest && (!rest[0] || !rest[1]);
}

static const char *skip_version(const char *path, size_t version) {
    char segments[32];
    snprintf(segments, sizeof segments, "/versions/%zu", version);
    return skip_segments(path, segments);
}

model_page model_path_page(const char *name, size_t version, const char *path) {
    const char *rest = skip_segments(path, name);
    if (!rest) return OTHER_MODEL;
    if (skip_segments(rest, "/versions")) rest = skip_version(rest, version);
    if (!rest) return OTHER_VERSION;
    if (path_is(rest, "/infer")) return MODEL_INFER;
    if (path_is(rest, "/ready")) return MODEL_READY;
    if (path_is(rest, "/config")) return MODEL_CONFIG;
    if (path_is(rest, "/stats")) return MODEL_STATISTICS;
    return path_is(rest, "") ? MODEL_METADATA : OTHER_PAGE;
}

bool model_path_clashes(const char *name, const char *other_name) {
    /* The other model's pages need no last slash, so they stay within reach of a name that has one. */
    size_t length = strlen(name);
    if (length && name[length - 1] == '/') return false;
    model_page page = model_path_page(other_name, 1, name);
    return page == MODEL_METADATA || page == MODEL_READY;
}
