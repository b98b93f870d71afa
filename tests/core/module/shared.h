#pragma once

#include "expect.h"

void add_format_tests(Suite *suite);
void add_link_tests(Suite *suite);
void add_loadable_tests(Suite *suite);
void add_nvcc_tests(Suite *suite);
void add_triton_tests(Suite *suite);

#define SIGNED(kernel, text) \
    WEIR_MODULE_OPTIONS(.signatures = &(weir_signature){kernel, text}, .signature_count = 1)

/* A file in share/modules, as an input that has both its name and its bytes. Free the data. */
weir_link_input read_input(const char *name);

/* Links two such files. `second` may be NULL. */
weir_module *link_files(weir_context *context, const char *first, const char *second,
                        const weir_module_options *options);

/* It never returns if an earlier link has left the linker locked. */
void assert_another_thread_links(weir_context *context, const char *first, const char *second);

/* Each of these says that the test is skipped, if it is true. */
bool lacks_nvcc(void);
bool lacks_jitlink(const weir_module *result);

/* Consumes the op, and runs it eagerly and then frozen. */
void run_both_ways(weir_device_op *op);
