/* Writes NAME.h. A user's parameter gets a trailing underscore there, which keeps it apart from the generated
 * ones, from C++ keywords and from macros such as errno. */
#include "emit.h"

static void check_generated_names(const module *m) {
    for (const kernel *k = m->kernels; k < m->kernels + m->kernel_count; k++) {
        if (!k->signature) continue;
        const char *owner = NULL;
        if (equal(k->name, "load")) owner = "the function that loads the module";
        if (equal(k->name, "image")) owner = "the module's image";
        for (const kernel *other = m->kernels; other < m->kernels + m->kernel_count; other++)
            if (other->signature && equal(k->name, format("%s_on", other->name)))
                owner = format("the stream launch of kernel '%s'", other->name);
        if (owner)
            fail("%s: error: kernel '%s': the generated name %s_%s is taken by %s; rename the kernel",
                 k->location, k->name, m->name, k->name, owner);
    }
}

static const char *parameter_list(const kernel *k) {
    string_buffer list = {0};
    for (size_t i = 0; i < k->parameter_count; i++) {
        const parameter *p = &k->parameters[i];
        if (p->access == BY_VALUE)
            put(&list, ", %s %s_", p->type->c_type, p->name);
        else
            put(&list, ", weir_buffer *%s_", p->name);
    }
    return string_of(&list);
}

/* Plain assignments, because C11 and C++17 share no way to initialise a member of a union. */
static void put_arguments(string_buffer *out, const kernel *k) {
    if (k->parameter_count) put(out, "    weir_arg args[%zu];\n", k->parameter_count);
    for (size_t i = 0; i < k->parameter_count; i++) {
        const parameter *p = &k->parameters[i];
        bool is_value = p->access == BY_VALUE;
        const char *buffer_type =
            p->is_optional ? format("%s_ ? WEIR_BUFFER : WEIR_NULL", p->name) : "WEIR_BUFFER";
        put(out, "    args[%zu].type = %s;\n", i, is_value ? p->type->arg_type : buffer_type);
        if (is_value && p->type->bytes < 8) put(out, "    args[%zu].as.u64 = 0;\n", i);
        put(out, "    args[%zu].as.%s = %s_;\n", i, is_value ? p->type->arg_member : "buffer", p->name);
    }
}

static const char *launch_arguments(const kernel *k) {
    return format("module, \"%s\", launch, %s, %zu", k->symbol, k->parameter_count ? "args" : "NULL",
                  k->parameter_count);
}

static void put_stream_launch(string_buffer *out, const module *m, const kernel *k) {
    put(out, "\n/* Enqueues %s(%s). */\n", k->name, k->signature);
    put(out,
        "static inline weir_status %s_%s_on(weir_stream *stream, weir_module *module, weir_launch launch%s, "
        "weir_error *error) {\n",
        m->name, k->name, parameter_list(k));
    put_arguments(out, k);
    put(out, "    return weir_stream_launch_named(stream, %s, error);\n}\n", launch_arguments(k));
}

static void put_op_constructor(string_buffer *out, const module *m, const kernel *k) {
    put(out, "\n/* An op that runs %s(%s). */\n", k->name, k->signature);
    put(out, "static inline weir_device_op *%s_%s(weir_module *module, weir_launch launch%s) {\n", m->name,
        k->name, parameter_list(k));
    put_arguments(out, k);
    put(out, "    return weir_op_launch_named(%s);\n}\n", launch_arguments(k));
}

static void put_functions(string_buffer *out, const module *m) {
    put(out, "\n#include <weir/stream.h>\n\n");
    put(out, "/* A new reference, or NULL. It blocks, as weir_module_load() does. */\n");
    put(out, "static inline weir_module *%s_load(weir_context *context, weir_error *error) {\n", m->name);
    put(out, "    return weir_module_load(context, &%s_image, error);\n}\n", m->name);
    for (size_t i = 0; i < m->kernel_count; i++)
        if (m->kernels[i].signature) put_stream_launch(out, m, &m->kernels[i]);

    put(out, "\n#if __has_include(<weir/op.h>)\n#include <weir/op.h>\n");
    for (size_t i = 0; i < m->kernel_count; i++)
        if (m->kernels[i].signature) put_op_constructor(out, m, &m->kernels[i]);
    put(out, "\n#endif\n");
}

const char *emit_header(const module *m) {
    string_buffer out = {0};
    put(&out, GENERATED_NOTICE "#pragma once\n\n#include <weir/module.h>\n\n");
    put(&out, "WEIR_BEGIN_DECLS\n%sextern const weir_module_image %s_image;\nWEIR_END_DECLS\n",
        m->image_only ? "__attribute__((visibility(\"hidden\"))) " : "", m->name);
    if (!m->image_only) {
        check_generated_names(m);
        put_functions(&out, m);
    }
    return string_of(&out);
}
