#include "json_text.h"

#include "elements.h"

#include <ctype.h>
#include <string.h>

enum {
    BYTES_ADDED_BY_REWRITE = 2,
    /* The search for the timeout runs on a loop, so it gives up past these. */
    MAX_STRINGS_SEARCHED = 4096,
    MAX_BRACES_COUNTED = 16, /* between two strings */
    MAX_NUMBER_BYTES = 64
};

typedef struct {
    const char *start, *end;
} token;

static bool token_is(token text, const char *word) {
    return (size_t)(text.end - text.start) == strlen(word) && memcmp(text.start, word, strlen(word)) == 0;
}

static const char *skip_space(const char *at, const char *end) {
    while (at < end && isspace((unsigned char)*at)) at++;
    return at;
}

/* From an opening quote to just past the closing one. */
static const char *skip_string(const char *at, const char *end) {
    for (at++; at < end; at++) {
        if (*at == '"') return at + 1;
        if (*at == '\\' && at + 1 < end) at++;
    }
    return end;
}

/* Each value besides the root follows a bracket or a comma. */
size_t json_text_count_values(const char *json, size_t length) {
    size_t count = 0;
    for (const char *at = json, *end = json + length; at < end;) {
        count += *at == ',' || *at == '[' || *at == '{';
        at = *at == '"' ? skip_string(at, end) : at + 1;
    }
    return count;
}

typedef enum { KEEP, QUOTE, MAKE_REAL } rewrite;

static bool digits_exceed(token digits, const char *limit) {
    size_t length = (size_t)(digits.end - digits.start);
    return length == strlen(limit) ? memcmp(digits.start, limit, length) > 0 : length > strlen(limit);
}

static rewrite rewrite_for(token word, bool is_element) {
    if (token_is(word, "NaN") || token_is(word, "Infinity") || token_is(word, "-Infinity"))
        return is_element ? QUOTE : KEEP;
    bool is_negative = *word.start == '-';
    token digits = {word.start + is_negative, word.end};
    for (const char *at = digits.start; at < digits.end; at++)
        if (!isdigit((unsigned char)*at)) return KEEP;
    if (!digits_exceed(digits, is_negative ? "9223372036854775808" : "9223372036854775807")) return KEEP;
    bool fits_u64 = !is_negative && *digits.start != '0' && !digits_exceed(digits, "18446744073709551615");
    return is_element && fits_u64 ? QUOTE : MAKE_REAL;
}

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '-' || byte == '+' || byte == '.';
}

/* Moves `word` on to the next that needs a rewrite, and returns which; KEEP at the end of the text. */
static rewrite next_rewrite(token *word, const char *end) {
    char punctuation = 0; /* the last before the word */
    for (const char *at = word->end; at < end;) {
        if (!is_word_byte(*at)) {
            if (!isspace((unsigned char)*at)) punctuation = *at;
            at = *at == '"' ? skip_string(at, end) : at + 1;
            continue;
        }
        word->start = at;
        while (at < end && is_word_byte(*at)) at++;
        word->end = at;
        at = skip_space(at, end);
        bool is_key = at < end && *at == ':';
        rewrite how = rewrite_for(*word, !is_key && (punctuation == '[' || punctuation == ','));
        if (how != KEEP) return how;
    }
    return KEEP;
}

void json_text_rewrite_numbers(bytes *to, const char *json, size_t length) {
    const char *copied = json, *end = json + length;
    token word = {json, json};
    for (rewrite how = next_rewrite(&word, end); how != KEEP; how = next_rewrite(&word, end)) {
        bytes_append(to, copied, (size_t)(word.start - copied));
        if (how == QUOTE) bytes_text(to, "\"");
        bytes_append(to, word.start, (size_t)(word.end - word.start));
        bytes_text(to, how == QUOTE ? "\"" : ".0");
        copied = word.end;
    }
    bytes_append(to, copied, (size_t)(end - copied));
}

size_t json_text_original_position(const char *json, size_t length, size_t position) {
    token word = {json, json};
    while (next_rewrite(&word, json + length) != KEEP && (size_t)(word.end - json) < position)
        position -= BYTES_ADDED_BY_REWRITE;
    return position;
}

static ptrdiff_t count_byte(const char *at, const char *end, char byte) {
    ptrdiff_t count = 0;
    for (; count < MAX_BRACES_COUNTED; count++) {
        at = memchr(at, byte, (size_t)(end - at));
        if (!at) break;
        at++;
    }
    return count;
}

static int64_t read_timeout(const char *at, const char *end) {
    size_t length = (size_t)(end - at) < MAX_NUMBER_BYTES ? (size_t)(end - at) : MAX_NUMBER_BYTES;
    json_t *value = json_loadb(at, length, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
    int64_t timeout;
    if (!whole_number(value, &timeout) || timeout < 0) timeout = 0;
    json_decref(value);
    return timeout;
}

int64_t json_text_find_timeout(const char *json, size_t length) {
    const char *at = json, *end = json + length;
    ptrdiff_t depth = 0;
    bool is_in_parameters = false;
    for (size_t i = 0; i < MAX_STRINGS_SEARCHED; i++) {
        const char *quote = memchr(at, '"', (size_t)(end - at));
        if (!quote) break;
        ptrdiff_t opened = count_byte(at, quote, '{'), closed = count_byte(at, quote, '}');
        if (opened == MAX_BRACES_COUNTED || closed == MAX_BRACES_COUNTED) break;
        depth += opened - closed;
        token key = {quote, skip_string(quote, end)};
        at = skip_space(key.end, end);
        if (at == end || *at != ':') continue;
        if (depth == 1) is_in_parameters = token_is(key, "\"parameters\"");
        if (depth == 2 && is_in_parameters && token_is(key, "\"timeout\""))
            return read_timeout(skip_space(at + 1, end), end);
    }
    return 0;
}
