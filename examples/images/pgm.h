/* The header of a binary PGM image: "P5", the width, the height and the maximum value, with white space or
 * comments between them. One byte of white space and then the pixels follow. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PGM_MAX_HEADER 1024
#define PGM_MAX_SIDE 4096

typedef enum { PGM_COMPLETE, PGM_INCOMPLETE, PGM_REFUSED } pgm_status;

typedef struct {
    uint32_t width, height;
    size_t length;       /* of the header */
    const char *refusal; /* a static text, for PGM_REFUSED */
} pgm_header;

/* Reads the header from the bytes that have arrived so far. */
pgm_status pgm_read_header(const char *bytes, size_t count, pgm_header *header);
