/* Turns the expression of a WEIR_COUNT into the text of a signature. */
#pragma once

#include "types.h"

typedef struct {
    probe_cache *cache;
    const kernel *kernel;     /* with the parameters that come before this one */
    const json_t *positions;  /* of every parameter in its list, by the id of its declaration */
    const char *error_prefix; /* how an error about this parameter begins */
} count_scope;

/* The count, multiplied by `factor` unless that is NULL. */
const char *count_text(const count_scope *scope, const json_t *annotation, const char *factor);
