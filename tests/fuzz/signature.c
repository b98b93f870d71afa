#include "target.h"

#include "core/module/signature.h"

#include <stdlib.h>

/* Works out each count with every byte of every scalar set to one pattern. */
static void try_counts(const weir__signature *signature, uint64_t pattern) {
    weir_arg args[WEIR__MAX_PARAMS];
    for (size_t i = 0; i < signature->param_count; i++)
        args[i] = (weir_arg){.type = signature->params[i].type, .as.u64 = pattern};
    for (size_t i = 0; i < signature->param_count; i++) {
        size_t count;
        if (weir__param_count(&signature->params[i], args, &count)) REQUIRE(count <= INT64_MAX);
    }
}

static void try_signature(const weir__signature *signature) {
    static const uint64_t patterns[] = {0, 3, INT64_MAX, (uint64_t)INT64_MIN, UINT64_MAX};
    REQUIRE(signature->param_count <= WEIR__MAX_PARAMS);
    for (size_t i = 0; i < signature->param_count; i++) {
        const weir__param *param = &signature->params[i];
        REQUIRE(param->name && *param->name && param->size);
        if (signature->bytes <= WEIR__MAX_PARAM_BYTES)
            REQUIRE(param->word + (param->size + 7) / 8 <= WEIR__MAX_WORDS &&
                    param->length_word < WEIR__MAX_WORDS);
        for (size_t term = 0; term < param->term_count; term++)
            REQUIRE(param->terms[term].kind != WEIR__TERM_VARIABLE || (size_t)param->terms[term].value < i);
    }
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) try_counts(signature, patterns[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = text_of(data, size);
    weir__signature signature = {0};
    weir_error error = {0};
    require_explained(weir__signature_parse(&signature, text, &error), &error);
    if (!error.status) try_signature(&signature);
    weir__signature_free(&signature);
    free(text);
    return 0;
}
