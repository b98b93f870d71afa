/* Running the `weir` program in an empty folder, which is each test's working directory. */
#pragma once

#include "child.h"

/* How the last run ended. */
extern struct ending {
    int status; /* the exit code, or minus the signal */
    long peak_kib;
    char out[16384], err[16384];
} ended;

/* `words` and `terminal` are as for start_child(). */
pid_t start_weir(const char *words, const char *terminal);
void await_weir(pid_t child);

/* Runs it, and asserts its exit code and that its stderr has `text`. A GPU is slow to open, so where the
 * device makes no difference, tests use ON_CPU. */
#define WEIR(words, status, text) expect_weir(words, status, text, __FILE__, __LINE__)
#define ON_CPU(words, status, text) WEIR("--device cpu " words, status, text)
void expect_weir(const char *words, int status, const char *text, const char *file, int line);

#define ASSERT_HAS(whole, part) ck_assert_msg(strstr(whole, part), "no \"%s\" in: %.1500s", part, whole)

/* Writes text, with each ' as ". */
void write_text(const char *path, const char *text);
const char *read_text(const char *path);

/* f32 [rows, columns] that counts up from `first`; and the same with only zeros, which takes no disk. */
void write_counting(const char *path, size_t rows, size_t columns, float first);
void write_sparse(const char *path, size_t rows, size_t columns);

/* The file is f32 [rows, columns], and element i is first + i * step. */
void assert_counting(const char *path, size_t rows, size_t columns, float first, float step);

/* The folder's names, sorted, each with a space after it. */
const char *listing(void);

/* sum.json has a and b in, and sum and echo (a copy of a) out, all [batch, 3], with batch.max 4. */
void write_sum_pipeline(void);

/* p.json copies x to y, which have this shape. */
void write_copy_pipeline(size_t max_batch, const char *shape);

void add_run_tests(Suite *suite);
void add_size_tests(Suite *suite);
