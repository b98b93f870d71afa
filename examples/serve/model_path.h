/* What a path under /v2/models/ means for one model. A name may have slashes, so a path can fit several. */
#pragma once

#include <stdbool.h>

typedef enum {
    OTHER_MODEL,   /* the path does not start with the name */
    OTHER_VERSION, /* these two start with it, but lead nowhere */
    OTHER_PAGE,
    MODEL_METADATA,
    MODEL_READY,
    MODEL_INFER
} model_page;

/* Every model has this one version, whatever its weights. */
#define MODEL_VERSION "1"

/* Whether the path is this one, with or without a last slash. */
bool path_is(const char *path, const char *expected);

model_page model_path_page(const char *name, const char *path);

/* Whether the one name is also a page of the other model, so that a GET of it would mean both. */
bool model_path_clashes(const char *name, const char *other_name);
