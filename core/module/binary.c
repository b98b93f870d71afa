#include "core/module/binary.h"

#include "core/base/options.h"
#include "core/base/text.h"
#include "core/context/stall.h"
#include "core/module/jit_log.h"
#include "core/module/target.h"

#include <stdio.h>
#include <string.h>

enum { MAX_NAME_SHOWN = 80 };

static weir_status load_code(weir__binary *binary, const void *code, weir_error *error) {
    weir_context *context = binary->context;
    weir__jit_log log;
    weir__jit_log_init(&log);
    cu_result result =
        context->driver->ModuleLoadDataEx(&binary->raw, code, WEIR__JIT_OPTIONS, log.options, log.values);
    if (result) binary->raw = NULL;
    return weir__jit_status(context, result, "loading it", &log, error);
}

static weir_status make_room(weir__binary *binary, size_t count, weir_error *error) {
    binary->functions = weir__calloc(count, sizeof *binary->functions);
    if (!binary->functions) return weir__no_memory(error);
    binary->table_size = 4;
    while (binary->table_size < 2 * count) binary->table_size *= 2;
    binary->by_name = (weir__function **)weir__calloc(binary->table_size, sizeof *binary->by_name);
    return binary->by_name ? WEIR_OK : weir__no_memory(error);
}

static weir__function **entry_for(const weir__binary *binary, const char *name) {
    for (size_t hash = weir__hash_text(name);; hash++) {
        weir__function **entry = &binary->by_name[hash & (binary->table_size - 1)];
        if (!*entry || strcmp((*entry)->name, name) == 0) return entry;
    }
}

static weir__function *add_function(weir__binary *binary, const char *name) {
    static _Atomic uint64_t last_serial;
    weir__function *function = &binary->functions[binary->function_count++];
    *function = (weir__function){.name = name,
                                 .context = binary->context,
                                 .serial = atomic_fetch_add(&last_serial, 1) + 1,
                                 .may_print = binary->may_print};
    *entry_for(binary, name) = function;
    return function;
}

/* If it did not load as a library, loading it as a module gives the reason. */
static weir_status load_ptx(weir__binary *binary, const weir_ptx_image *ptx, weir_error *error) {
    const weir__driver *driver = binary->context->driver;
    if (binary->library && !driver->LibraryGetModule(&binary->raw, binary->library->raw)) return WEIR_OK;
    weir__library_release(binary->context, binary->library);
    weir__unload_released_libraries(binary->context); /* it may hold the memory that was lacking */
    binary->library = NULL;
    return load_code(binary, ptx->text, error);
}

static weir_status load_image_code(weir__binary *binary, const weir_module_image *image,
                                   const weir_ptx_image *ptx, weir_error *error) {
    weir_context *context = binary->context;
    bool runs_ptx = ptx && !context->driver->is_cpu;
    binary->may_print = runs_ptx && strstr(ptx->text, "vprintf"); /* the CPU device prints at once */
    if (runs_ptx) return load_ptx(binary, ptx, error);
    if (context->driver->is_cpu && image->cpu) return load_code(binary, image->cpu, error);
    return WEIR__FAIL(error, WEIR_ERR_UNSUPPORTED, "it has no code for %s", context->name);
}

/* `ptx` is the image's best for the device, or NULL. */
static weir_status load_image(weir__binary *binary, const weir_module_image *image, const weir_ptx_image *ptx,
                              weir_error *error) {
    weir_context *context = binary->context;
    weir_status status = load_image_code(binary, image, ptx, error);
    if (!status) status = make_room(binary, image->kernel_count, error);
    for (size_t i = 0; !status && i < image->kernel_count; i++) {
        const weir_kernel_image *kernel = &image->kernels[i];
        if (!kernel->name || *entry_for(binary, kernel->name))
            return WEIR__INVALID(error, "kernel %zu needs a name of its own", i);
        weir__function *function = add_function(binary, kernel->name);
        function->signature_text = kernel->signature;
        function->programmatic =
            kernel->programmatic_from && ptx && ptx->compute_capability >= kernel->programmatic_from;
        cu_result result = context->driver->ModuleGetFunction(&function->raw, binary->raw, kernel->name);
        if (result == CU__ERROR_NOT_FOUND)
            return WEIR__INVALID(error, "its code has no kernel '%s'", kernel->name);
        status = weir__driver_status(context, result, "loading a kernel", error);
    }
    return status;
}

static weir_status load_foreign(weir__binary *binary, const void *code, weir_error *error) {
    const weir__driver *driver = binary->context->driver;
    unsigned count = 0;
    weir_status status = load_code(binary, code, error);
    if (!status)
        status = weir__driver_status(binary->context, driver->ModuleGetFunctionCount(&count, binary->raw),
                                     "counting its kernels", error);
    if (!status) status = make_room(binary, count, error);
    if (status || !count) return status;

    cu_function *raws = (cu_function *)weir__calloc(count, sizeof(cu_function));
    if (!raws) return weir__no_memory(error);
    cu_result result = driver->ModuleEnumerateFunctions(raws, count, binary->raw);
    for (unsigned i = 0; !result && i < count; i++) {
        const char *name; /* the driver's, until the module is unloaded */
        result = driver->FuncGetName(&name, raws[i]);
        if (!result && !*entry_for(binary, name)) add_function(binary, name)->raw = raws[i];
    }
    free((void *)raws);
    return weir__driver_status(binary->context, result, "listing its kernels", error);
}

/* Suggests a C++ kernel whose mangled name holds this one. */
static weir_status no_such_kernel(const weir__binary *binary, const char *subject, const char *name,
                                  weir_error *error) {
    char mangled[128];
    snprintf(mangled, sizeof mangled, "%zu%s", strlen(name), name);
    for (size_t i = 0; i < binary->function_count; i++) {
        const char *other = binary->functions[i].name;
        if (strncmp(other, "_Z", 2) == 0 && strstr(other, mangled))
            return WEIR__INVALID(error, "%s has no kernel '%s', but has '%s': use that name, or extern \"C\"",
                                 subject, name, other);
    }
    return WEIR__INVALID(error, "%s has no kernel '%s'", subject, name);
}

static weir_status give_signatures(weir__binary *binary, const weir_module_options *options,
                                   weir_error *error) {
    if (!options->signature_count) return WEIR_OK;
    binary->given_signatures = (char **)weir__calloc(binary->function_count + 1, sizeof(char *));
    if (!binary->given_signatures) return weir__no_memory(error);
    for (size_t i = 0; i < options->signature_count; i++) {
        const weir_signature *given = &options->signatures[i];
        if (!given->kernel || !given->signature)
            return WEIR__INVALID(error, "signature %zu needs a kernel's name and a text", i);
        weir__function *function = *entry_for(binary, given->kernel);
        if (!function) return no_such_kernel(binary, "its code", given->kernel, error);
        if (function->signature_text)
            return WEIR__INVALID(error, "'%s' has a signature already", given->kernel);
        char *text = weir__strdup(given->signature);
        if (!text) return weir__no_memory(error);
        binary->given_signatures[function - binary->functions] = text;
        function->signature_text = text;
    }
    return WEIR_OK;
}

static weir_status prepare(weir__function *function, bool generated, weir_error *error) {
    if (!function->signature_text) return weir__function_prepare_without_signature(function, error);
    weir_error cause = {0};
    if (weir__signature_parse(&function->signature, function->signature_text, &cause))
        return weir__propagate(error, &cause, function->name);
    return weir__function_prepare(function, generated, error);
}

static weir_status load(weir__binary *binary, const weir__source *source, const weir_ptx_image *ptx,
                        weir_error *error) {
    binary->name = weir__strdup(weir__short_name(source->options.name));
    if (!binary->name) return weir__no_memory(error);
    binary->may_print = source->may_print;
    const weir_module_image *image = source->image;
    weir_status status =
        image ? load_image(binary, image, ptx, error) : load_foreign(binary, source->code, error);
    if (!status) status = give_signatures(binary, &source->options, error);
    for (size_t i = 0; !status && i < binary->function_count; i++) {
        bool generated = image && image->kernels[i].signature && image->kernels[i].generated;
        status = prepare(&binary->functions[i], generated, error);
    }
    if (!status)
        status = weir__find_generics(&binary->generics, binary->functions, binary->function_count, error);
    return status;
}

weir__binary *weir__binary_new(weir_context *context, const weir__source *source, weir_error *error) {
    weir__binary *binary = weir__calloc(1, sizeof *binary);
    if (!binary) {
        weir__no_memory(error);
        return NULL;
    }
    binary->context = context;
    WEIR__USE_CONTEXT(context);
    const weir_ptx_image *ptx =
        source->image ? weir__best_ptx(source->image, (uint32_t)context->limits.compute_capability) : NULL;
    if (ptx && !context->driver->is_cpu) binary->library = weir__library_compile(context, ptx->text);
    weir__begin_stall(context);
    weir__unload_released_libraries(context);
    weir_status status = load(binary, source, ptx, error);
    weir__end_stall(context);
    if (!status) return binary;
    weir__binary_free(binary);
    return NULL;
}

weir__binary *weir__binary_from_image(weir_context *context, const weir_module_image *given,
                                      weir_error *error) {
    weir_module_image image;
    if (!given) weir_fail(error, WEIR_ERR_INVALID, "the module image is NULL");
    if (!given || WEIR__READ_OPTIONS(weir_module_image, &image, given, error)) return NULL;
    weir_error cause = {0};
    weir__binary *binary =
        weir__binary_new(context, &(weir__source){.image = &image, .options.name = image.name}, &cause);
    if (binary)
        binary->image = given;
    else
        weir__module_failure(error, &cause, image.name);
    return binary;
}

void weir__binary_free(weir__binary *binary) {
    WEIR__USE_CONTEXT(binary->context);
    if (binary->library)
        weir__library_release(binary->context, binary->library);
    else if (binary->raw)
        binary->context->driver->ModuleUnload(binary->raw);
    for (size_t i = 0; i < binary->function_count; i++) {
        weir__signature_free(&binary->functions[i].signature);
        if (binary->given_signatures) free(binary->given_signatures[i]);
    }
    free((void *)binary->given_signatures);
    free((void *)binary->by_name);
    free(binary->generics.at);
    free(binary->functions);
    free(binary->name);
    free(binary);
}

/* Out of line, to keep its buffers off the path of a launch. */
__attribute__((cold, noinline)) static void report_missing(const weir__binary *binary, const char *name,
                                                           weir_error *error) {
    char subject[MAX_NAME_SHOWN + 16];
    snprintf(subject, sizeof subject, "module '%s'", binary->name);
    no_such_kernel(binary, subject, name ? name : "(NULL)", error);
}

const weir__function *weir__binary_find(const weir__binary *binary, const char *name, weir_error *error) {
    const weir__function *function = name ? *entry_for(binary, name) : NULL;
    if (!function) report_missing(binary, name, error);
    return function;
}

const char *weir__short_name(const char *name) {
    return name ? weir__text_tail(name, MAX_NAME_SHOWN) : "unnamed";
}

void weir__module_failure(weir_error *error, const weir_error *cause, const char *name) {
    char label[MAX_NAME_SHOWN + 16];
    snprintf(label, sizeof label, "module '%s'", weir__short_name(name));
    weir__propagate(error, cause, label);
}
