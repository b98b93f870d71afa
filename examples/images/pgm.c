#include "pgm.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#define QUOTE(text) #text
#define TEXT_OF(number) QUOTE(number)

enum { WIDTH, HEIGHT, MAX_VALUE, FIELDS };

static pgm_status refuse(pgm_header *header, const char *why) {
    header->refusal = why;
    return PGM_REFUSED;
}

static const char *skip_gap(const char *at, const char *end) {
    bool in_comment = false;
    for (; at < end; at++) {
        if (*at == '#') in_comment = true;
        if (*at == '\n' || *at == '\r') in_comment = false;
        if (!in_comment && !isspace((unsigned char)*at)) break;
    }
    return at;
}

/* A number stops growing once it is past every limit, so it cannot wrap. */
static const char *read_number(const char *at, const char *end, uint32_t *number) {
    *number = 0;
    for (; at < end && isdigit((unsigned char)*at); at++)
        if (*number <= PGM_MAX_SIDE) *number = *number * 10 + (uint32_t)(*at - '0');
    return at;
}

static pgm_status read_fields(const char *bytes, size_t count, pgm_header *header) {
    if (count < 2) return PGM_INCOMPLETE;
    if (memcmp(bytes, "P5", 2) != 0)
        return refuse(header, "expected a binary PGM image, which starts with P5");
    const char *at = bytes + 2, *end = bytes + count;
    uint32_t fields[FIELDS];
    for (int i = 0; i < FIELDS; i++) {
        const char *digits = skip_gap(at, end);
        bool has_gap = digits > at;
        at = read_number(digits, end, &fields[i]);
        if (at == end) return PGM_INCOMPLETE;
        if (!has_gap || at == digits)
            return refuse(header, "expected a width, a height and a maximum value, as whole numbers");
    }
    if (fields[WIDTH] > PGM_MAX_SIDE || fields[HEIGHT] > PGM_MAX_SIDE)
        return refuse(header,
                      "the image is too large: a side may have up to " TEXT_OF(PGM_MAX_SIDE) " pixels");
    if (fields[MAX_VALUE] != 255) return refuse(header, "the maximum value must be 255");
    if (!isspace((unsigned char)*at)) return refuse(header, "expected white space before the pixels");
    *header = (pgm_header){fields[WIDTH], fields[HEIGHT], (size_t)(at + 1 - bytes), NULL};
    return PGM_COMPLETE;
}

pgm_status pgm_read_header(const char *bytes, size_t count, pgm_header *header) {
    pgm_status status = read_fields(bytes, count, header);
    if (status == PGM_INCOMPLETE && count >= PGM_MAX_HEADER)
        return refuse(header, "the header is longer than " TEXT_OF(PGM_MAX_HEADER) " bytes");
    return status;
}
