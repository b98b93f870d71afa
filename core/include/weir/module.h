/* Loaded code, and the kernels in it. */
#pragma once

#include <weir/error.h>
#include <weir/types.h>

WEIR_BEGIN_DECLS

typedef struct {
    const char *name;
    const char *signature; /* such as "u32 n, f32 a, in f32 x[n], inout f32 y[n]"; NULL for none */
    /* From this compute capability on (90 for 9.0), the kernel waits for its predecessors before it touches
     * memory, so a graph may start it early. 0 if it never does. */
    uint32_t programmatic_from;
    uint32_t generated; /* 1 if the signature was read from the kernel's source */
} weir_kernel_image;

typedef struct {
    uint32_t compute_capability; /* the least that it needs: 75 for sm_75 */
    /* 1 if it runs on that capability alone, as code for sm_90a does. 2 if it also runs on the later GPUs of
     * its family, as code for sm_100f does. */
    uint32_t exact;
    const char *text;
} weir_ptx_image;

/* What weir_add_kernels() embeds. It must outlive the modules loaded from it. */
typedef struct {
    size_t size;
    const char *name;
    const weir_kernel_image *kernels;
    size_t kernel_count;
    const weir_ptx_image *ptx;
    size_t ptx_count;
    const struct weir_cpu_module *cpu; /* NULL if there is no build for the CPU device */
} weir_module_image;

/* Loads the image's best code for the device, with every kernel; a generated NAME_load() calls this.
 * Returns a new reference, or NULL. Any thread. Set-up: it blocks, and stalls other threads' launches,
 * until the device is idle. A released module's device memory may stay until the next load or trim. */
WEIR_API weir_module *weir_module_load(weir_context *context, const weir_module_image *image,
                                       weir_error *error);

typedef struct {
    const char *kernel;    /* its name in the code, mangled if that is */
    const char *signature; /* such as "u32 n, f32 a, inout f32 x[n]" */
} weir_signature;

typedef struct {
    size_t size;
    const char *name; /* for messages; by default the first input's */
    /* Each is checked against its kernel's code. A kernel with none has only its arguments' sizes checked,
     * and counts as reading and writing every buffer that it is given. */
    const weir_signature *signatures;
    size_t signature_count;
} weir_module_options;

#define WEIR_MODULE_OPTIONS(...) WEIR_OPTIONS(weir_module_options, __VA_ARGS__)

/* Load PTX, a cubin, a fatbin, LTO-IR or a loadable module, told apart by content, of up to 2 GiB. The CPU
 * device runs only the last. Nothing given is needed after the call. Otherwise as weir_module_load(). */
WEIR_API weir_module *weir_module_load_data(weir_context *context, const void *data, size_t bytes,
                                            const weir_module_options *options, weir_error *error);
WEIR_API weir_module *weir_module_load_file(weir_context *context, const char *path,
                                            const weir_module_options *options, weir_error *error);

typedef struct {
    const char *name; /* a file's path if `data` is NULL; otherwise for messages, and optional */
    const void *data;
    size_t bytes;
} weir_link_input;

/* The same for several inputs, linked into one module: PTX, LTO-IR, and relocatable cubins, fatbins, object
 * files and archives. LTO-IR needs nvJitLink; WEIR_ERR_UNSUPPORTED where that is not installed. */
WEIR_API weir_module *weir_module_link(weir_context *context, const weir_link_input *inputs, size_t count,
                                       const weir_module_options *options, weir_error *error);

/* A new buffer over a __device__ or __constant__ variable, or NULL. It keeps the module alive. weir orders
 * work by buffer, so take one for a variable and share it, and give it to weir_op_uses() for the kernels that
 * touch the variable. WEIR_ERR_UNSUPPORTED on the CPU device. Any thread. */
WEIR_API weir_buffer *weir_module_global(weir_module *module, const char *name, weir_type type,
                                         weir_error *error);

/* A module's kernels: 0 for NULL, and NULL past the last. A name lives as long as the module. Any thread. */
WEIR_API size_t weir_module_kernel_count(const weir_module *module);
WEIR_API const char *weir_module_kernel_name(const weir_module *module, size_t index);

/* A new reference to the kernel of this name, or NULL. Any thread. */
WEIR_API weir_kernel *weir_module_kernel(weir_module *module, const char *name, weir_error *error);

/* Text that lives as long as the kernel; "" for NULL, or if it has no signature. Any thread. */
WEIR_API const char *weir_kernel_name(const weir_kernel *kernel);
WEIR_API const char *weir_kernel_signature(const weir_kernel *kernel);

/* A kernel's parameters, one for each argument of a launch. A buffer has a mode and its elements' type, which
 * is 0 for void; a value has mode 0. Without a signature, types and modes are 0. For NULL or past the last,
 * 0 or NULL. A name lives as long as the kernel. Any thread. */
WEIR_API size_t weir_kernel_param_count(const weir_kernel *kernel);
WEIR_API const char *weir_kernel_param_name(const weir_kernel *kernel, size_t index);
WEIR_API weir_type weir_kernel_param_type(const weir_kernel *kernel, size_t index);
WEIR_API weir_mode weir_kernel_param_mode(const weir_kernel *kernel, size_t index);

/* Whether its signature states its grid, so that a launch may leave that out. False for NULL. Any thread. */
WEIR_API bool weir_kernel_states_grid(const weir_kernel *kernel);

/* A generic kernel stands for its instances, and a launch picks one by the type of a buffer. It is found by
 * its name, but is not among a module's listed kernels. It has the signature of its first instance, and a
 * parameter's type is 0 where the instances differ. This is the name of the parameter that picks, which lives
 * as long as the kernel; or NULL for NULL and for any other kernel. Any thread. */
WEIR_API const char *weir_kernel_generic_param(const weir_kernel *kernel);

/* A new reference to a generic kernel's instance for buffers of this type, or NULL. Any thread. */
WEIR_API weir_kernel *weir_kernel_instance(const weir_kernel *kernel, weir_type type, weir_error *error);

WEIR_END_DECLS
