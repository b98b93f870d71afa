/* What a path under /v2/models/ means for one model. A name may have slashes, so a path can fit several. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    OTHER_MODEL,   /* the path does not start with the name */
    OTHER_VERSION, /* these two start with it, but lead nowhere */
    OTHER_PAGE,
    MODEL_METADATA,
    MODEL_READY,
    MODEL_CONFIG,
    MODEL_STATISTICS,
    MODEL_INFER
} model_page;

/* Whether the path is this one, with or without a last slash. */
bool path_is(const char *path, const char *expected);

model_page model_path_page(const char *name, size_t version, const char *path);

/* Whether the one name is also a page of the other model, so that a GET of it would mean both. The
 * longer name gets /config and /stats. */
bool model_path_clashes(const char *name, const char *other_name);
