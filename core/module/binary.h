/* Code loaded into a context. A weir_module is a refcounted one; weir's own kernels live in bare ones,
 * which the context owns. */
#pragma once

#include "core/module/function.h"
#include "core/module/loadable.h"

struct weir__program {
    const weir_module_image *image; /* what weir__program_load() was given */
    char *name;
    weir_context *context;
    cu_module raw;
    weir__program *next;
    weir__function **by_name; /* a hash table of table_size entries */
    size_t table_size, function_count;
    weir__function *functions;
    char **given_signatures; /* for each function, a copy of the text from the options, or NULL */
};

/* An image, or else code for the driver, whose kernels the driver then lists. */
typedef struct {
    const weir_module_image *image;
    const void *code;
    weir_module_options options;
} weir__source;

struct weir_module {
    weir__object object;
    weir_context *context;
    weir__program *program;
    weir__loadable loadable;
    weir__chore unload;
};

struct weir_kernel {
    weir__object object;
    weir_module *module;
    const weir__function *function;
};

/* These three stall. The first needs an error, and does not name the module in it. */
weir__program *weir__program_new(weir_context *context, const weir__source *source, weir_error *error);
weir__program *weir__program_load(weir_context *context, const weir_module_image *image, weir_error *error);
void weir__program_free(weir__program *program);

const weir__function *weir__program_find(const weir__program *program, const char *name, weir_error *error);

/* The same, refusing a NULL module. */
const weir__function *weir__module_find(const weir_module *module, const char *name, weir_error *error);

/* A module with no program yet, or NULL. */
weir_module *weir__module_new(weir_context *context, weir_error *error);

/* Passes `cause` on, after the module's name. */
void weir__blame_module(weir_error *error, const weir_error *cause, const char *name);

/* The end of a name or a path, short enough to leave room in a message for its cause. */
const char *weir__short_name(const char *name);

static inline size_t weir__hash_text(const char *text) {
    size_t hash = 5381;
    while (*text) hash = hash * 33 + (unsigned char)*text++;
    return hash;
}
