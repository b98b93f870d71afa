/* Gives a fuzz target each file that is named, and every prefix of it. It needs no libFuzzer. */
#include "target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_INPUT = 4096 };

static void replay(const char *path) {
    uint8_t input[MAX_INPUT + 1];
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    size_t size = fread(input, 1, sizeof input, file);
    REQUIRE(!ferror(file) && size <= MAX_INPUT);
    fclose(file);
    for (size_t length = 1; length <= size; length++) {
        uint8_t *exact = malloc(length); /* so that a sanitizer sees a read past the end */
        REQUIRE(exact);
        LLVMFuzzerTestOneInput(memcpy(exact, input, length), length);
        free(exact);
    }
}

int main(int argc, char **argv) {
    REQUIRE(argc > 1);
    LLVMFuzzerTestOneInput((const uint8_t *)"", 0);
    for (int i = 1; i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        replay(argv[i]);
    }
    return 0;
}
