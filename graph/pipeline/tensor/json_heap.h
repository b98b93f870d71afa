/* Parsing with jansson. Its allocator belongs to the program, so a whole parse counts as one allocation
 * for weir_testing_fail_allocation(). */
#pragma once

#include <weir/error.h>

#include <jansson.h>

/* As json_loadb(). It fails with WEIR_ERR_NO_MEMORY, or with WEIR_ERR_INVALID and a `problem`. */
weir_status weir__json_parse(const char *text, size_t length, size_t flags, json_t **root,
                             json_error_t *problem);
