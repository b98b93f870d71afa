#include "http_syntax.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>
#include <strings.h>

#define BAD_LINE_END "a line must end with CR and LF, and have neither elsewhere"

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static bool is_alphanumeric_or(char byte, const char *others) {
    return isalnum((unsigned char)byte) || (byte && strchr(others, byte));
}

static slice skip(slice text, size_t count) {
    return (slice){text.at + count, text.length - count};
}

slice slice_trim(slice text) {
    while (text.length && is_blank(*text.at)) text = skip(text, 1);
    while (text.length && is_blank(text.at[text.length - 1])) text.length--;
    return text;
}

bool http_next_element(slice *list, slice *element) {
    while (list->length) {
        const char *comma = memchr(list->at, ',', list->length);
        size_t length = comma ? (size_t)(comma - list->at) : list->length;
        *element = slice_trim((slice){list->at, length});
        *list = skip(*list, comma ? length + 1 : length);
        if (element->length) return true;
    }
    return false;
}

static const char *check_pair(char first, char second) {
    if ((first == '\r') != (second == '\n')) return BAD_LINE_END;
    if (first == '\n' && is_blank(second)) return "a line starts with white space, and folding is obsolete";
    return NULL;
}

/* Every request passes through here, so it searches for the ends of lines and does not visit each byte. */
const char *http_check_lines(slice more, char *previous) {
    while (more.length) {
        const char *fault = check_pair(*previous, *more.at);
        if (fault) return fault;
        const char *lf = memchr(more.at, '\n', more.length);
        size_t length = lf ? (size_t)(lf - more.at) + 1 : more.length;
        if (length > 1) {
            const char *cr = memchr(more.at, '\r', length - 1);
            if (cr != (lf ? lf - 1 : NULL)) return BAD_LINE_END;
        }
        *previous = more.at[length - 1];
        more = skip(more, length);
    }
    return NULL;
}

bool http_starts_with_method(slice text) {
    size_t length = 0;
    while (length < text.length && is_alphanumeric_or(text.at[length], "!#$%&'*+-.^_`|~")) length++;
    return length && length < text.length && text.at[length] == ' ';
}

/* The length of the IPv6 address in brackets that the text starts with, or 0. */
static size_t bracketed_address_length(slice text) {
    const char *end = memchr(text.at, ']', text.length);
    char address[INET6_ADDRSTRLEN] = "";
    if (!end || (size_t)(end - text.at) > sizeof address) return 0;
    size_t length = (size_t)(end - text.at) - 1;
    memcpy(address, text.at + 1, length);
    struct in6_addr parsed;
    return inet_pton(AF_INET6, address, &parsed) == 1 ? length + 2 : 0;
}

static bool starts_with_escape(slice text) {
    return text.length >= 3 && text.at[0] == '%' && isxdigit((unsigned char)text.at[1]) &&
           isxdigit((unsigned char)text.at[2]);
}

static size_t name_length(slice text) {
    size_t length = 0;
    while (length < text.length &&
           (is_alphanumeric_or(text.at[length], ".-_~!$&'()*+,;=") || starts_with_escape(skip(text, length))))
        length++;
    return length;
}

bool http_is_host(slice text) {
    bool has_bracket = text.length && *text.at == '[';
    slice port = skip(text, has_bracket ? bracketed_address_length(text) : name_length(text));
    if (port.length && *port.at != ':') return false;
    for (size_t i = 1; i < port.length; i++)
        if (!isdigit((unsigned char)port.at[i])) return false;
    return true;
}

static size_t scheme_length(slice target) {
    static const char *const schemes[] = {"http://", "https://"};
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++) {
        size_t length = strlen(schemes[i]);
        if (target.length >= length && strncasecmp(target.at, schemes[i], length) == 0) return length;
    }
    return 0;
}

bool http_find_path(slice target, size_t *offset) {
    for (size_t i = 0; i < target.length; i++) {
        unsigned char byte = (unsigned char)target.at[i];
        if (byte <= ' ' || byte > '~' || byte == '#') return false;
    }
    *offset = 0;
    if (target.length && *target.at == '/') return true;

    size_t start = scheme_length(target), end = start;
    if (!start) return false;
    while (end < target.length && target.at[end] != '/' && target.at[end] != '?') end++;
    *offset = end;
    return end > start && target.at[start] != ':' && http_is_host((slice){target.at + start, end - start});
}
