/* A binary is code that has been loaded into a context, with its kernels. A weir_module owns one, and the
 * context owns those of weir's own kernels. Once loaded it never changes, so any thread may use it. */
#pragma once

#include "core/context/library.h"
#include "core/module/function.h"
#include "core/module/generic.h"

#include <weir/module.h>

typedef struct weir__binary {
    const weir_module_image *image; /* what weir__binary_from_image() was given */
    char *name;
    weir_context *context;
    cu_module raw;
    weir__library *library; /* that owns `raw`, or NULL */
    bool may_print;
    struct weir__binary *next; /* among the context's builtins */
    weir__function **by_name;  /* a hash table of table_size entries */
    size_t table_size, function_count;
    weir__function *functions;
    weir__generics generics;
    char **given_signatures; /* for each function, a copy of the text from the options, or NULL */
} weir__binary;

/* An image, or else code for the driver, whose kernels the driver then lists. */
typedef struct {
    const weir_module_image *image;
    const void *code;
    bool may_print; /* the code may call printf */
    weir_module_options options;
} weir__source;

/* These three stall the device. The first needs an `error` that is not NULL, and leaves it to the caller to
 * name the module there. */
weir__binary *weir__binary_new(weir_context *context, const weir__source *source, weir_error *error);
weir__binary *weir__binary_from_image(weir_context *context, const weir_module_image *image,
                                      weir_error *error);
void weir__binary_free(weir__binary *binary);

/* The kernel with this name, or NULL. */
const weir__function *weir__binary_find(const weir__binary *binary, const char *name, weir_error *error);

/* Copies `cause` into `error`, after the module's name. */
void weir__module_failure(weir_error *error, const weir_error *cause, const char *name);

/* The end of a name or a path, short enough to leave room in a message for its cause. */
const char *weir__short_name(const char *name);
