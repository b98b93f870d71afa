/* Makes tensor files in a folder of each test's own, which is its working directory. */
#pragma once

#include "expect.h"

#include <weir/tensor.h>

/* The file that the next three write, and that the fixture closes. */
#define PATH "tensor"
extern weir_tensor_file *file;

TCase *add_file_case(Suite *suite, const char *name);

void save_bytes(const void *bytes, size_t size);
void save_npy(int version, const char *header, const void *data, size_t bytes);

/* The header has ' for each ". */
void save_safetensors(const char *header, const void *data, size_t bytes);

/* Opens PATH as `file`, and finds a tensor in it. */
const weir_tensor *open_tensor(const char *name);

/* Saves and opens a .npy file. `shape` is what goes between the parentheses. */
const weir_tensor *open_array(const char *descr, bool fortran, const char *shape, const void *data,
                              size_t bytes);

size_t files_in_folder(void);

#define ASSERT_UNOPENED(status, text) ASSERT_NULL(weir_tensor_file_open(PATH, &err), status, text)

void add_half_tests(Suite *suite);
void add_header_tests(Suite *suite);
void add_read_tests(Suite *suite);
void add_sweep_tests(Suite *suite);
void add_writer_tests(Suite *suite);
