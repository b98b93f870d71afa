/* Running the `decode` program in an empty folder, which is each test's working directory. */
#pragma once

#include "child.h"
#include "tiny.h"

#include <stdio.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { UNDER_ASAN = true, UNDER_TSAN = false };
#elif defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
enum { UNDER_ASAN = false, UNDER_TSAN = true };
#else
enum { UNDER_ASAN = false, UNDER_TSAN = false };
#endif

enum { MAX_SEQUENCES = 3, MAX_TOKENS = 1024 };

typedef struct {
    pid_t child;
    FILE *out;
    int errors;
    int status; /* the exit code, or minus the signal */
    char err[4096];
    size_t counts[MAX_SEQUENCES];
    unsigned tokens[MAX_SEQUENCES][MAX_TOKENS]; /* the first of them, if there are more */
} run;

/* Starts the program with `input` on stdin. `words` is as for start_child().
 * A GPU is slow to open, so tests start their runs together, and pass --device cpu where that will do. */
run start_decode(const char *words, const char *input);
void await_decode(run *which);

/* Awaits it, and asserts its exit code and that its stderr has `text`. */
#define ASSERT_EXITS(which, status, text) assert_exits(&(which), status, text, __FILE__, __LINE__)
void assert_exits(run *which, int status, const char *text, const char *file, int line);

/* Asserts that the file is f32 [rows, columns]. The caller frees the result. */
float *read_logits(const char *path, size_t rows, size_t columns);

void add_logit_tests(Suite *suite);
void add_loop_tests(Suite *suite);
