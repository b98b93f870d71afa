#include "target.h"

#include "graph/pipeline/model/expression.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int64_t batches[] = {1, 7, INT64_MAX};
    char *text = text_of(data, size);
    weir__evaluated_size constant, result;
    weir_error error = {0};
    bool is_constant = !weir__size_evaluate(text, 0, &constant, &error);
    require_explained(!is_constant, &error);
    for (size_t i = 0; i < sizeof batches / sizeof *batches; i++) {
        error = (weir_error){0};
        bool valid = !weir__size_evaluate(text, batches[i], &result, &error);
        require_explained(!valid, &error);
        REQUIRE(!is_constant || (valid && result.value == constant.value));
        REQUIRE(!valid || result.uses_batch != is_constant);
        REQUIRE(!valid || !result.is_batch || result.value == batches[i]);
    }
    free(text);
    return 0;
}
