#include "core/module/signature.h"

#include "core/base/scalar.h"
#include "core/memory/buffer.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { DEEPEST_NESTING = 32, MOST_TERMS = 256, MOST_SIZE = 65536 };

typedef struct {
    const char *text, *at;
    weir__signature *signature;
    weir__param *param; /* the one being read */
    size_t term_capacity;
    weir_error *error;
    weir_status status;
} parser;

typedef struct {
    const char *start;
    size_t length;
} word;

static bool expected(parser *p, const char *what) {
    p->status = WEIR__INVALID(p->error, "signature \"%.200s\": expected %s at column %zu", p->text, what,
                              (size_t)(p->at - p->text) + 1);
    return false;
}

static bool out_of_memory(parser *p) {
    p->status = weir__no_memory(p->error);
    return false;
}

static char peek(parser *p) {
    while (isspace((unsigned char)*p->at)) p->at++;
    return *p->at;
}

static bool accept(parser *p, char c) {
    if (peek(p) != c) return false;
    p->at++;
    return true;
}

/* The name that comes next, without consuming it. Bytes past ASCII count as letters, as in C. */
static word next_word(parser *p) {
    word next = {0};
    if (isdigit((unsigned char)peek(p))) return next;
    next.start = p->at;
    for (unsigned char c;
         (c = (unsigned char)p->at[next.length]) && (isalnum(c) || c == '_' || c == '$' || c > 127);)
        next.length++;
    return next;
}

static bool accept_keyword(parser *p, const char *keyword) {
    word next = next_word(p);
    if (next.length != strlen(keyword) || strncasecmp(p->at, keyword, next.length) != 0) return false;
    p->at += next.length;
    return true;
}

static weir__param *earlier_param(parser *p, word name) {
    for (weir__param *param = p->signature->params; name.length && param < p->param; param++)
        if (strncmp(param->name, name.start, name.length) == 0 && !param->name[name.length]) return param;
    return NULL;
}

static bool emit(parser *p, char what, int64_t value) {
    weir__param *param = p->param;
    if (param->term_count == MOST_TERMS) return expected(p, "the end of a count of at most 256 terms");
    if (!WEIR__RESERVE(param->count, p->term_capacity, param->term_count + 1)) return out_of_memory(p);
    param->count[param->term_count++] = (weir__term){what, value};
    return true;
}

static bool read_number(parser *p, int64_t *value) {
    for (*value = 0; isdigit((unsigned char)*p->at); p->at++)
        if (__builtin_mul_overflow(*value, 10, value) || __builtin_add_overflow(*value, *p->at - '0', value))
            return expected(p, "a number below 2^63");
    return true;
}

static bool parse_number(parser *p) {
    int64_t value;
    return read_number(p, &value) && emit(p, '#', value);
}

static bool parse_size(parser *p, uint32_t *size) {
    int64_t value;
    peek(p);
    if (!read_number(p, &value)) return false;
    *size = (uint32_t)value;
    return (value >= 1 && value <= MOST_SIZE) || expected(p, "a size from 1 to 65536");
}

/* These recurse, at most DEEPEST_NESTING deep. */
static bool parse_sum(parser *p, int depth);

static bool parse_factor(parser *p, int depth) {
    if (accept(p, '(')) {
        if (depth == DEEPEST_NESTING) return expected(p, "at most 32 nested parentheses");
        return parse_sum(p, depth + 1) && (accept(p, ')') || expected(p, "')'"));
    }
    if (isdigit((unsigned char)peek(p))) return parse_number(p);
    word name = next_word(p);
    weir__param *named = earlier_param(p, name);
    if (!named || named->mode || !weir__is_integer(named->type))
        return expected(p, "a number or an earlier integer parameter");
    p->at += name.length;
    return emit(p, '$', named - p->signature->params);
}

static bool parse_product(parser *p, int depth) {
    bool ok = parse_factor(p, depth);
    for (char sign; ok && ((sign = peek(p)) == '*' || sign == '/');)
        ok = accept(p, sign) && parse_factor(p, depth) && emit(p, sign, 0);
    return ok;
}

static bool parse_sum(parser *p, int depth) {
    bool ok = parse_product(p, depth);
    for (char sign; ok && ((sign = peek(p)) == '+' || sign == '-');)
        ok = accept(p, sign) && parse_product(p, depth) && emit(p, sign, 0);
    return ok;
}

static bool parse_type(parser *p) {
    for (weir_type type = p->param->mode ? 0 : WEIR_BOOL; type < WEIR_BUFFER; type++) {
        p->param->type = type;
        if (accept_keyword(p, weir_type_name(type))) return true;
    }
    return expected(p, "a type such as u32 or f32");
}

static bool parse_name(parser *p) {
    word name = next_word(p);
    if (!name.length || earlier_param(p, name)) return expected(p, "a parameter name not used before");
    if (!(p->param->name = weir__calloc(name.length + 1, 1))) return out_of_memory(p);
    memcpy(p->param->name, name.start, name.length);
    p->at += name.length;
    return true;
}

static bool parse_buffer(parser *p) {
    weir__param *param = p->param;
    param->size = sizeof(cu_address);
    param->optional = accept_keyword(p, "optional");
    param->slice = accept_keyword(p, "slice");
    if (!parse_type(p) || !parse_name(p)) return false;
    if (!accept(p, '[')) return param->slice || expected(p, "'['");
    return accept(p, ']') || (parse_sum(p, 0) && (accept(p, ']') || expected(p, "']'")));
}

static bool parse_value(parser *p) {
    weir__param *param = p->param;
    uint32_t size = WEIR__TENSOR_MAP_BYTES;
    if (accept_keyword(p, "struct")) {
        param->type = WEIR_STRUCT;
        if (!accept(p, '(')) return expected(p, "'('");
        if (!parse_size(p, &size) || !(accept(p, ')') || expected(p, "')'"))) return false;
    } else if (accept_keyword(p, "tensor_map")) {
        param->type = WEIR_TENSOR_MAP;
    } else {
        if (!parse_type(p)) return false;
        size = (uint32_t)weir_type_size(param->type);
    }
    param->size = size;
    return parse_name(p) && (peek(p) != '[' || expected(p, "in, out or inout before a buffer's type"));
}

static bool parse_block(parser *p) {
    uint32_t *block = p->signature->block;
    if (block[0]) return expected(p, "only one block size");
    if (!accept(p, '(')) return expected(p, "'('");
    block[1] = block[2] = 1;
    int axis = 0;
    while (parse_size(p, &block[axis]) && ++axis < 3 && accept(p, ',')) continue;
    return !p->status && (accept(p, ')') || expected(p, "')'"));
}

static bool parse_item(parser *p) {
    if (accept_keyword(p, "block")) return parse_block(p);
    p->param = &p->signature->params[p->signature->param_count++];
    p->term_capacity = 0;
    p->param->mode = accept_keyword(p, "in")      ? WEIR__READ
                     : accept_keyword(p, "out")   ? WEIR__WRITE
                     : accept_keyword(p, "inout") ? WEIR__READ_WRITE
                                                  : 0;
    return p->param->mode ? parse_buffer(p) : parse_value(p);
}

static size_t count_items(const char *text) {
    size_t count = 1;
    for (ptrdiff_t depth = 0; *text; text++) {
        depth += (*text == '(') - (*text == ')');
        count += *text == ',' && !depth;
    }
    return count;
}

static weir_status too_many(size_t count, weir_error *error) {
    return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%zu parameters are past the limit of %d", count,
                      WEIR__MOST_PARAMS);
}

weir_status weir__signature_parse(weir__signature *signature, const char *text, weir_error *error) {
    parser p = {.text = text, .at = text, .signature = signature, .error = error};
    if (!peek(&p)) return WEIR_OK;
    size_t count = count_items(text);
    if (count > WEIR__MOST_PARAMS + 1) return too_many(count, error); /* one may be the block */
    if (!(signature->params = weir__calloc(count, sizeof *signature->params))) return weir__no_memory(error);
    while (parse_item(&p) && accept(&p, ',')) continue;
    if (!p.status && peek(&p)) expected(&p, "',' or the end");
    if (p.status) return p.status;
    weir__signature_lay_out(signature);
    count = signature->param_count;
    for (size_t i = 0; i < signature->param_count; i++) count += signature->params[i].slice;
    return count > WEIR__MOST_PARAMS ? too_many(count, error) : WEIR_OK;
}

void weir__signature_lay_out(weir__signature *signature) {
    size_t words = signature->param_count;
    for (size_t i = 0; i < signature->param_count; i++) {
        weir__param *param = &signature->params[i];
        bool large = param->size > sizeof(uint64_t);
        param->word = large ? words : i;
        if (large) words += weir__round_up(param->size, sizeof(uint64_t)) / sizeof(uint64_t);
        if (param->slice) param->length_word = words++;
        signature->bytes += param->size + (param->slice ? sizeof(uint64_t) : 0);
        signature->elaborate |= param->slice || weir__goes_by_size(param);
    }
}

void weir__signature_free(weir__signature *signature) {
    for (size_t i = 0; i < signature->param_count; i++) {
        free(signature->params[i].name);
        free(signature->params[i].count);
    }
    free(signature->params);
}

static bool apply(char sign, int64_t *left, int64_t right) {
    switch (sign) {
    case '+': return !__builtin_add_overflow(*left, right, left);
    case '-': return !__builtin_sub_overflow(*left, right, left);
    case '*': return !__builtin_mul_overflow(*left, right, left);
    default:
        if (right == 0 || (right == -1 && *left == INT64_MIN)) return false;
        *left /= right;
        return true;
    }
}

bool weir__param_count(const weir__param *param, const weir_arg *args, size_t *count) {
    int64_t below[MOST_TERMS], top = 0;
    size_t depth = 0;
    for (size_t i = 0; i < param->term_count; i++) {
        const weir__term *term = &param->count[i];
        if (term->what == '#' || term->what == '$') {
            below[depth++] = top;
            top = term->value;
            if (term->what == '$' && !weir__scalar_value(args[term->value], &top)) return false;
        } else {
            if (!depth || !apply(term->what, &below[--depth], top)) return false;
            top = below[depth];
        }
    }
    *count = (size_t)top;
    return top >= 0;
}
