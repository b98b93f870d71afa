#include "core/module/binary.h"

#include "core/module/jit_log.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME_SHOWN = 80 };

static const weir_ptx_image *best_ptx(const weir_module_image *image, uint32_t compute_capability) {
    const weir_ptx_image *best = NULL;
    for (size_t i = 0; i < image->ptx_count; i++) {
        const weir_ptx_image *ptx = &image->ptx[i];
        if (ptx->compute_capability > compute_capability) continue;
        if (ptx->exact && ptx->compute_capability != compute_capability) continue;
        if (!best || ptx->exact || ptx->compute_capability > best->compute_capability) best = ptx;
    }
    return best;
}

static weir_status load_code(weir__program *program, const void *code, weir_error *error) {
    weir_context *context = program->context;
    weir__jit_log log;
    weir__jit_log_init(&log);
    cu_result result =
        context->driver->ModuleLoadDataEx(&program->raw, code, WEIR__JIT_OPTIONS, log.options, log.values);
    if (result) program->raw = NULL;
    return weir__jit_status(context, result, "loading it", &log, error);
}

static weir_status make_room(weir__program *program, size_t count, weir_error *error) {
    if (!(program->functions = weir__calloc(WEIR__MAX(count, 1), sizeof *program->functions)))
        return weir__no_memory(error);
    for (program->table_size = 4; program->table_size < 2 * count;) program->table_size *= 2;
    program->by_name = (weir__function **)weir__calloc(program->table_size, sizeof *program->by_name);
    return program->by_name ? WEIR_OK : weir__no_memory(error);
}

static weir__function **entry_for(const weir__program *program, const char *name) {
    for (size_t hash = weir__hash_text(name);; hash++) {
        weir__function **entry = &program->by_name[hash & (program->table_size - 1)];
        if (!*entry || strcmp((*entry)->name, name) == 0) return entry;
    }
}

static weir__function *add_function(weir__program *program, const char *name) {
    weir__function *function = &program->functions[program->function_count++];
    *function = (weir__function){.name = name, .context = program->context};
    *entry_for(program, name) = function;
    return function;
}

static weir_status load_image(weir__program *program, const weir_module_image *image, weir_error *error) {
    weir_context *context = program->context;
    const weir_ptx_image *ptx = best_ptx(image, (uint32_t)context->limits.compute_capability);
    const void *code = context->driver->is_cpu ? (const void *)image->cpu : ptx ? ptx->text : NULL;
    if (!code) return WEIR__FAIL(error, WEIR_ERR_UNSUPPORTED, "it has no code for %s", context->name);

    weir_status status = make_room(program, image->kernel_count, error);
    if (!status) status = load_code(program, code, error);
    for (size_t i = 0; !status && i < image->kernel_count; i++) {
        const weir_kernel_image *kernel = &image->kernels[i];
        if (!kernel->name || *entry_for(program, kernel->name))
            return WEIR__INVALID(error, "kernel %zu needs a name of its own", i);
        weir__function *function = add_function(program, kernel->name);
        function->signature_text = kernel->signature;
        function->programmatic =
            kernel->programmatic_from && ptx && ptx->compute_capability >= kernel->programmatic_from;
        cu_result result = context->driver->ModuleGetFunction(&function->raw, program->raw, kernel->name);
        if (result == CU__ERROR_NOT_FOUND)
            return WEIR__INVALID(error, "its code has no kernel '%s'", kernel->name);
        status = weir__driver_status(context, result, "loading a kernel", error);
    }
    return status;
}

static weir_status load_foreign(weir__program *program, const void *code, weir_error *error) {
    const weir__driver *driver = program->context->driver;
    unsigned count = 0;
    weir_status status = load_code(program, code, error);
    if (!status)
        status = weir__driver_status(program->context, driver->ModuleGetFunctionCount(&count, program->raw),
                                     "counting its kernels", error);
    if (!status) status = make_room(program, count, error);
    if (status || !count) return status;

    cu_function *raws = (cu_function *)weir__calloc(count, sizeof(cu_function));
    if (!raws) return weir__no_memory(error);
    cu_result result = driver->ModuleEnumerateFunctions(raws, count, program->raw);
    for (unsigned i = 0; !result && i < count; i++) {
        const char *name; /* the driver's, until the module is unloaded */
        result = driver->FuncGetName(&name, raws[i]);
        if (!result && !*entry_for(program, name)) add_function(program, name)->raw = raws[i];
    }
    free((void *)raws);
    return weir__driver_status(program->context, result, "listing its kernels", error);
}

/* Suggests a C++ kernel whose mangled name holds this one. */
static weir_status no_such_kernel(const weir__program *program, const char *subject, const char *name,
                                  weir_error *error) {
    char mangled[128];
    snprintf(mangled, sizeof mangled, "%zu%s", strlen(name), name);
    for (size_t i = 0; i < program->function_count; i++) {
        const char *other = program->functions[i].name;
        if (strncmp(other, "_Z", 2) == 0 && strstr(other, mangled))
            return WEIR__INVALID(error, "%s has no kernel '%s', but has '%s': use that name, or extern \"C\"",
                                 subject, name, other);
    }
    return WEIR__INVALID(error, "%s has no kernel '%s'", subject, name);
}

static weir_status give_signatures(weir__program *program, const weir_module_options *options,
                                   weir_error *error) {
    if (!options->signature_count) return WEIR_OK;
    program->given_signatures = (char **)weir__calloc(program->function_count + 1, sizeof(char *));
    if (!program->given_signatures) return weir__no_memory(error);
    for (size_t i = 0; i < options->signature_count; i++) {
        const weir_signature *given = &options->signatures[i];
        if (!given->kernel || !given->signature)
            return WEIR__INVALID(error, "signature %zu needs a kernel's name and a text", i);
        weir__function *function = *entry_for(program, given->kernel);
        if (!function) return no_such_kernel(program, "its code", given->kernel, error);
        if (function->signature_text)
            return WEIR__INVALID(error, "'%s' has a signature already", given->kernel);
        char *text = weir__strdup(given->signature);
        if (!text) return weir__no_memory(error);
        function->signature_text = program->given_signatures[function - program->functions] = text;
    }
    return WEIR_OK;
}

static weir_status prepare(weir__function *function, bool generated, weir_error *error) {
    if (!function->signature_text) return weir__function_prepare_unsigned(function, error);
    weir_error cause = {0};
    if (weir__signature_parse(&function->signature, function->signature_text, &cause))
        return weir__pass_on(error, &cause, function->name);
    return weir__function_prepare(function, generated, error);
}

static weir_status load(weir__program *program, const weir__source *source, weir_error *error) {
    if (!(program->name = weir__strdup(weir__short_name(source->options.name))))
        return weir__no_memory(error);
    WEIR__WITHIN(program->context);
    const weir_module_image *image = source->image;
    weir_status status =
        image ? load_image(program, image, error) : load_foreign(program, source->code, error);
    if (!status) status = give_signatures(program, &source->options, error);
    for (size_t i = 0; !status && i < program->function_count; i++) {
        bool generated = image && image->kernels[i].signature && image->kernels[i].generated;
        status = prepare(&program->functions[i], generated, error);
    }
    return status;
}

weir__program *weir__program_new(weir_context *context, const weir__source *source, weir_error *error) {
    weir__program *program = weir__calloc(1, sizeof *program);
    if (!program) {
        weir__no_memory(error);
        return NULL;
    }
    program->context = context;
    if (!load(program, source, error)) return program;
    weir__program_free(program);
    return NULL;
}

weir__program *weir__program_load(weir_context *context, const weir_module_image *given, weir_error *error) {
    weir_module_image image;
    if (!given) weir_fail(error, WEIR_ERR_INVALID, "the module image is NULL");
    if (!given || WEIR__READ_OPTIONS(weir_module_image, &image, given, error)) return NULL;
    weir_error cause = {0};
    weir__program *program =
        weir__program_new(context, &(weir__source){.image = &image, .options.name = image.name}, &cause);
    if (program)
        program->image = given;
    else
        weir__blame_module(error, &cause, image.name);
    return program;
}

void weir__program_free(weir__program *program) {
    if (program->raw) {
        WEIR__WITHIN(program->context);
        program->context->driver->ModuleUnload(program->raw);
    }
    for (size_t i = 0; i < program->function_count; i++) {
        weir__signature_free(&program->functions[i].signature);
        if (program->given_signatures) free(program->given_signatures[i]);
    }
    free((void *)program->given_signatures);
    free((void *)program->by_name);
    free(program->functions);
    free(program->name);
    free(program);
}

/* Out of line, to keep its buffers off the path of a launch. */
__attribute__((cold, noinline)) static void report_missing(const weir__program *program, const char *name,
                                                           weir_error *error) {
    char subject[LONGEST_NAME_SHOWN + 16];
    snprintf(subject, sizeof subject, "module '%s'", program->name);
    no_such_kernel(program, subject, name ? name : "(NULL)", error);
}

const weir__function *weir__program_find(const weir__program *program, const char *name, weir_error *error) {
    const weir__function *function = name ? *entry_for(program, name) : NULL;
    if (!function) report_missing(program, name, error);
    return function;
}

const char *weir__short_name(const char *name) {
    if (!name) return "unnamed";
    size_t length = strlen(name);
    if (length > LONGEST_NAME_SHOWN) name += length - LONGEST_NAME_SHOWN;
    while ((*name & 0xC0) == 0x80) name++; /* the rest of a character */
    return name;
}

void weir__blame_module(weir_error *error, const weir_error *cause, const char *name) {
    char label[LONGEST_NAME_SHOWN + 16];
    snprintf(label, sizeof label, "module '%s'", weir__short_name(name));
    weir__pass_on(error, cause, label);
}
