/* The text of the generated files. Nothing here writes a file. */
#pragma once

#include "module.h"

#define GENERATED_NOTICE "/* Written by weir_add_kernels(). Do not edit. */\n"

/* C that includes one source, and gives each of its kernels an entry for a GPU or for the CPU device. */
const char *emit_gpu_entries(const module *m, size_t source);
const char *emit_cpu_entries(const module *m, size_t source);
const char *cpu_entry_declaration(const module *m, const kernel *k);
const char *cpu_entry_name(const module *m, const kernel *k);

/* NAME.h. It fails if two generated names would collide. */
const char *emit_header(const module *m);

/* The C file that defines NAME_image. */
const char *emit_image(const module *m);
