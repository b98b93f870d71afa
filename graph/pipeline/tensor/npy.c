#include "graph/pipeline/tensor/npy.h"

#include "core/base/error.h"
#include "core/base/heap.h"
#include "core/base/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Not a weir__scanner, because the text has no terminator and may hold NULs. */
typedef struct {
    const char *text, *at, *end;
    weir__stored_tensor *stored;
    weir_error *error;
    weir_status status;
} parser;

enum { MAX_STRING_BYTES = 31 };

char weir__npy_kind(weir_type type) {
    if (!weir_type_size(type) || type == WEIR_BF16) return '\0';
    return weir_type_name(type)[0];
}

static bool expected(parser *p, const char *what) {
    p->status = weir_fail(p->error, WEIR_ERR_INVALID, "expected %s at column %td of the .npy header", what,
                          p->at - p->text + 1);
    return false;
}

static bool is_one_of(const parser *p, const char *characters) {
    return p->at < p->end && *p->at && strchr(characters, *p->at);
}

static void skip_space(parser *p) {
    while (is_one_of(p, " \t\r\n")) p->at++;
}

static bool accept(parser *p, const char *token) {
    skip_space(p);
    size_t length = strlen(token);
    if ((size_t)(p->end - p->at) < length || memcmp(p->at, token, length) != 0) return false;
    p->at += length;
    return true;
}

static bool parse_string(parser *p, char string[MAX_STRING_BYTES + 1]) {
    accept(p, "u"); /* Python 2's mark of Unicode */
    if (!is_one_of(p, "'\"")) return expected(p, "a string");
    char quote = *p->at++;
    size_t length = 0;
    while (length < MAX_STRING_BYTES && p->at < p->end && *p->at != quote && *p->at >= ' ' && *p->at <= '~')
        string[length++] = *p->at++;
    string[length] = '\0';
    if (p->at == p->end || *p->at != quote) return expected(p, "a closing quote");
    p->at++;
    return true;
}

static const char *kind_name(char kind) {
    switch (kind) {
    case 'O': return "object";
    case 'c': return "complex";
    case 'f': return "floating-point";
    case 'S':
    case 'T':
    case 'U': return "string";
    case 'M': return "datetime";
    case 'm': return "timedelta";
    case 'V': return "void";
    default: return "unknown";
    }
}

static bool parse_descr(parser *p) {
    if (accept(p, "[") || accept(p, "(") || accept(p, "{")) {
        p->status = weir_fail(p->error, WEIR_ERR_UNSUPPORTED,
                              "a structured dtype is not supported: save each field as an array of its own");
        return false;
    }
    char descr[MAX_STRING_BYTES + 1] = "";
    if (!parse_string(p, descr)) return false;
    const char *code = descr;
    if (*code && strchr("<>|=", *code)) code++; /* the byte order */
    p->stored->is_big_endian = *descr == '>';
    for (weir_type type = WEIR_BOOL; type <= WEIR_F64; type++) {
        char type_code[] = {weir__npy_kind(type), (char)('0' + weir_type_size(type)), '\0'};
        if (!*type_code || strcmp(code, type_code) != 0) continue;
        p->stored->tensor.type = type;
        return true;
    }
    p->status = weir_fail(p->error, WEIR_ERR_UNSUPPORTED,
                          "the %s dtype '%s' is not supported: convert the array with astype(), to bool, an "
                          "integer type, float16, float32 or float64",
                          kind_name(*code), descr);
    return false;
}

static bool parse_order(parser *p) {
    p->stored->is_fortran = accept(p, "True");
    if (!p->stored->is_fortran && !accept(p, "False")) return expected(p, "True or False");
    return true;
}

static bool parse_dimension(parser *p, size_t *size) {
    static const char digits[] = "0123456789";
    skip_space(p);
    if (!is_one_of(p, digits)) return expected(p, "a dimension of 0 or more");
    for (*size = 0; is_one_of(p, digits); p->at++)
        if (__builtin_mul_overflow(*size, 10, size) || __builtin_add_overflow(*size, *p->at - '0', size))
            return expected(p, "a dimension below 2^63");
    accept(p, "L"); /* Python 2's mark of a long */
    return true;
}

static bool parse_shape(parser *p) {
    weir_tensor *tensor = &p->stored->tensor;
    if (!accept(p, "(")) return expected(p, "'('");
    while (!accept(p, ")")) {
        size_t size = 0;
        if (!parse_dimension(p, &size)) return false;
        if (tensor->rank == WEIR_MAX_RANK) {
            p->status = weir_fail(p->error, WEIR_ERR_LIMIT, "the shape is past the limit of %d dimensions",
                                  WEIR_MAX_RANK);
            return false;
        }
        tensor->shape[tensor->rank++] = size;
        if (accept(p, ")")) break;
        if (!accept(p, ",")) return expected(p, "',' or ')'");
    }
    return true;
}

static const struct {
    const char *key;
    bool (*parse)(parser *p);
} fields[] = {{"descr", parse_descr}, {"fortran_order", parse_order}, {"shape", parse_shape}};

enum { FIELD_COUNT = WEIR__LENGTH(fields) };

static bool parse_field(parser *p, bool seen[FIELD_COUNT]) {
    char key[MAX_STRING_BYTES + 1] = "";
    skip_space(p);
    const char *start = p->at;
    if (!is_one_of(p, "}") && !parse_string(p, key)) return false;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (seen[i] || strcmp(key, fields[i].key) != 0) continue;
        seen[i] = true;
        if (!accept(p, ":")) return expected(p, "':'");
        return fields[i].parse(p);
    }
    p->at = start;
    return expected(p, "'descr', 'fortran_order' and 'shape', once each,");
}

static bool parse_dictionary(parser *p) {
    if (!accept(p, "{")) return expected(p, "'{'");
    bool seen[FIELD_COUNT] = {0};
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (!parse_field(p, seen)) return false;
        if (!accept(p, ",") && !is_one_of(p, "}")) return expected(p, "',' or '}'");
    }
    if (!accept(p, "}")) return expected(p, "'}'");
    skip_space(p);
    if (p->at != p->end) return expected(p, "only padding");
    return true;
}

weir_status weir__npy_parse(weir__tensor_header *header, const char *text, size_t length,
                            uint64_t data_offset, uint64_t data_bytes, weir_error *error) {
    weir__stored_tensor *stored = weir__calloc(1, sizeof *stored);
    if (!stored) return weir__no_memory(error);
    header->tensors = stored;
    header->count = 1;
    stored->tensor.name = weir__strdup("");
    if (!stored->tensor.name) return weir__no_memory(error);
    parser p = {.text = text, .at = text, .end = text + length, .stored = stored, .error = error};
    if (!parse_dictionary(&p)) return p.status;
    if (!weir__tensor_set_count(&stored->tensor))
        return weir_fail(error, WEIR_ERR_LIMIT, "the shape is past the limit of 2^63 bytes");
    stored->offset = data_offset;
    stored->bytes = stored->tensor.count * weir_type_size(stored->tensor.type);
    /* More may follow, since numpy.save can append to an open file. */
    if (stored->bytes <= data_bytes) return WEIR_OK;
    return weir_fail(error, WEIR_ERR_INVALID,
                     "the file is truncated: it has %" PRIu64 " bytes of data, and its shape needs %" PRIu64,
                     data_bytes, stored->bytes);
}
