#include "core/base/expression.h"

enum { MAX_NESTING = 32 };

typedef struct {
    weir__scanner *scanner;
    weir__variable_parser *parse_variable;
    void *data;
    weir__term *terms;
    size_t count;
} parser;

static bool add_term(parser *p, weir__term_kind kind, int64_t value) {
    if (p->count == WEIR__MAX_TERMS) return weir__scan_fail(p->scanner, "at most 256 terms");
    p->terms[p->count++] = (weir__term){kind, (uint32_t)weir__scan_column(p->scanner), value};
    return true;
}

/* These recurse, at most MAX_NESTING deep. */
static bool parse_sum(parser *p, int depth);

static bool parse_factor(parser *p, int depth) {
    weir__scanner *scanner = p->scanner;
    if (weir__scan_accept(scanner, '(')) {
        if (depth == MAX_NESTING) return weir__scan_fail(scanner, "at most 32 nested parentheses");
        if (!parse_sum(p, depth + 1)) return false;
        if (!weir__scan_accept(scanner, ')')) return weir__scan_fail(scanner, "')'");
        return true;
    }
    int64_t value = 0;
    if (isdigit((unsigned char)weir__scan_peek(scanner)))
        return weir__scan_number(scanner, &value) && add_term(p, WEIR__TERM_NUMBER, value);
    return p->parse_variable(scanner, p->data, &value) && add_term(p, WEIR__TERM_VARIABLE, value);
}

static bool parse_product(parser *p, int depth) {
    if (!parse_factor(p, depth)) return false;
    for (;;) {
        weir__term_kind kind;
        if (weir__scan_accept(p->scanner, '*'))
            kind = WEIR__TERM_MULTIPLY;
        else if (weir__scan_accept(p->scanner, '/'))
            kind = WEIR__TERM_DIVIDE;
        else
            return true;
        if (!parse_factor(p, depth) || !add_term(p, kind, 0)) return false;
    }
}

static bool parse_sum(parser *p, int depth) {
    if (!parse_product(p, depth)) return false;
    for (;;) {
        weir__term_kind kind;
        if (weir__scan_accept(p->scanner, '+'))
            kind = WEIR__TERM_ADD;
        else if (weir__scan_accept(p->scanner, '-'))
            kind = WEIR__TERM_SUBTRACT;
        else
            return true;
        if (!parse_product(p, depth) || !add_term(p, kind, 0)) return false;
    }
}

size_t weir__expression_parse(weir__scanner *scanner, weir__variable_parser *parse_variable, void *data,
                              weir__term *terms) {
    parser p = {.scanner = scanner, .parse_variable = parse_variable, .data = data, .terms = terms};
    return parse_sum(&p, 0) ? p.count : 0;
}
