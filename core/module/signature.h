/* A kernel's parameters, parsed from text such as "u32 m, u32 n, in f32 a[m * n], out void y[]". */
#pragma once

#include <weir/error.h>
#include <weir/types.h>

enum {
    WEIR__MOST_PARAMS = 128, /* of the code, in which a slice is two */
    WEIR__MOST_PARAM_BYTES = 4096,
    WEIR__TENSOR_MAP_BYTES = 128,
    WEIR__MOST_BUFFERS = WEIR__MOST_PARAM_BYTES / 8, /* in one launch */
    /* A launch's values have a word for each parameter, and then whatever does not fit in its word. */
    WEIR__MOST_WORDS = 2 * WEIR__MOST_PARAMS + WEIR__MOST_PARAM_BYTES / 8
};

/* One item of a count's expression, in postfix order. */
typedef struct {
    char what; /* '#' for a number, '$' for a parameter, or an operator */
    int64_t value;
} weir__term;

typedef struct {
    char *name;
    weir_type type; /* 0 for a pointer to void, whose count is in bytes, and if only the size is known */
    unsigned mode;  /* how a buffer is touched; 0 for anything else */
    weir__term *count;
    size_t term_count;  /* 0 if no count is given */
    size_t size;        /* bytes in the code; of a slice, its pointer's */
    size_t word;        /* where it starts in a launch's values */
    size_t length_word; /* where a slice's length is */
    bool slice, optional;
} weir__param;

typedef struct {
    weir__param *params;
    size_t param_count;
    size_t bytes;      /* of all the parameters */
    uint32_t block[3]; /* zeros unless one is required */
    bool elaborate;    /* some parameter is not just a scalar or a pointer */
} weir__signature;

/* Whether it is a struct, a tensor map, or known only by its size. */
static inline bool weir__goes_by_size(const weir__param *param) {
    return !param->mode && (!param->type || param->type > WEIR_BUFFER);
}

/* Works out the rest from the parameters' types and sizes. */
void weir__signature_lay_out(weir__signature *signature);

/* Fills a zeroed signature. Free it after a failure too. */
weir_status weir__signature_parse(weir__signature *signature, const char *text, weir_error *error);
void weir__signature_free(weir__signature *signature);

/* A buffer parameter's count for these arguments. False if it overflows, divides by zero or is negative. */
bool weir__param_count(const weir__param *param, const weir_arg *args, size_t *count);
