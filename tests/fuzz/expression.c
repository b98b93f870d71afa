#include "target.h"

#include "graph/pipeline/model/expression.h"

#include <stdlib.h>

static const weir_dimension dimensions[] = {{.name = "batch"}, {.name = "sequence"}};

static void evaluate(const weir__size *size, bool is_constant) {
    static const size_t sizes[][2] = {{1, 1}, {7, 3}, {INT64_MAX, 2}};
    int64_t first;
    bool is_first_valid = !weir__size_evaluate(size, sizes[0], &first, NULL);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        weir_error error = {0};
        int64_t value;
        size_t dimension;
        bool valid = !weir__size_evaluate(size, sizes[i], &value, &error);
        require_explained(!valid, &error);
        if (is_constant) REQUIRE(valid == is_first_valid && (!valid || value == first));
        if (weir__size_is_dimension(size, &dimension)) REQUIRE(valid && (size_t)value == sizes[i][dimension]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    char *text = text_of(data, bytes);
    weir__term terms[WEIR__MAX_TERMS];
    weir_error error = {0};
    bool is_constant = weir__size_parse(text, NULL, 0, terms, &error) > 0;
    require_explained(!is_constant, &error);

    error = (weir_error){0};
    weir__size size = {.terms = terms, .text = text, .min = INT64_MIN, .max = INT64_MAX};
    size.term_count = weir__size_parse(text, dimensions, 2, terms, &error);
    require_explained(!size.term_count, &error);
    REQUIRE(size.term_count || !is_constant);
    if (size.term_count) {
        REQUIRE(is_constant == (!weir__size_uses(&size, 0) && !weir__size_uses(&size, 1)));
        evaluate(&size, is_constant);
    }
    free(text);
    return 0;
}
