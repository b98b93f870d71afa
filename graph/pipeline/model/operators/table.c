#include "graph/pipeline/model/operators/table.h"

#include "graph/pipeline/model/operators/families.h"

#include <inttypes.h>

static const weir__operator *const families[] = {
    weir__attention_operators, weir__constant_operators,    weir__conv_operators,
    weir__einsum_operators,    weir__elementwise_operators, weir__padding_operators,
    weir__indexing_operators,  weir__norm_operators,        weir__pool_operators,
    weir__product_operators,   weir__recurrent_operators,   weir__reduction_operators,
    weir__resize_operators,    weir__view_operators};

const weir__operator *weir__operator_of(const char *kind) {
    for (size_t i = 0; i < WEIR__LENGTH(families); i++)
        for (const weir__operator *each = families[i]; each->kind; each++)
            if (strcmp(each->kind, kind) == 0) return each;
    return NULL;
}

/* The end of `word` in a list with these separators, or NULL. A word may go on with '='. */
static const char *find_word(const char *list, const char *word, char separator) {
    size_t length = strlen(word);
    for (const char *at = list;; at++) {
        size_t own = strcspn(at, " =|");
        if (own == length && strncmp(at, word, length) == 0) return at + length;
        at += separator == ' ' ? strcspn(at, " ") : own;
        if (*at != separator) return NULL;
    }
}

bool weir__takes_attribute(const weir__operator *definition, const weir__attribute *attribute, char *lacking,
                           size_t size) {
    const char *end = find_word(definition->attributes ? definition->attributes : "", attribute->name, ' ');
    snprintf(lacking, size, "%s", attribute->name);
    if (!end) return false;
    for (size_t i = 0; *end == '=' && i < attribute->count; i++) {
        char digits[24] = "";
        if (attribute->integers) snprintf(digits, sizeof digits, "%" PRId64, attribute->integers[i]);
        const char *value = attribute->texts ? attribute->texts[i] : digits;
        snprintf(lacking, size, "%s=%s", attribute->name, value);
        if (!find_word(end + 1, value, '|')) return false;
    }
    return true;
}
