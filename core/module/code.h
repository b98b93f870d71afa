/* Foreign code, read into memory and told apart by its content. */
#pragma once

#include "core/module/target.h"

typedef enum {
    WEIR__CODE_PTX,
    WEIR__CODE_CUBIN,
    WEIR__CODE_FATBIN,
    WEIR__CODE_LTO_IR,
    WEIR__CODE_OBJECT,
    WEIR__CODE_ARCHIVE,
    WEIR__CODE_LOADABLE
} weir__code_kind;

typedef struct {
    weir__code_kind kind;
    bool unlinked;             /* the driver cannot load it as it is */
    bool lto;                  /* only nvJitLink can link it */
    weir__architecture target; /* of a cubin */
    const char *name;
    char *data;   /* release with free() */
    size_t bytes; /* with the NUL that ends PTX */
} weir__code;

/* Fills a zeroed `code` with a checked copy of the input. Free its data after a failure too. */
weir_status weir__code_read(weir__code *code, const weir_link_input *input, weir_error *error);

/* Sets the kind of code whose data has a NUL after its bytes, and refuses it if it is truncated. */
weir_status weir__code_identify(weir__code *code, weir_error *error);

/* Rewrites such data as the plain ASCII that the driver takes. False if it is not PTX. */
bool weir__code_clean_ptx(weir__code *code);

/* "PTX", "a cubin" and so on, for messages. */
const char *weir__code_kind_name(weir__code_kind kind);
