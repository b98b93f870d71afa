/* Each test has a folder of its own, with links to the modules steps.so and scale.ptx, and to the networks
 * pair.onnx and tile.onnx. */
#pragma once

#include "expect.h"

#include <weir/pipeline.h>

void add_dimension_tests(Suite *suite);
void add_layer_tests(Suite *suite);
void add_mistake_tests(Suite *suite);
void add_network_tests(Suite *suite);
void add_running_tests(Suite *suite);
void add_sweep_tests(Suite *suite);
void add_weight_tests(Suite *suite);

TCase *add_folder_case(Suite *suite, const char *name);

/* The text lasts until the next call. */
const char *in_folder(const char *name);

void save_bytes(const char *name, const void *bytes, size_t count);

/* A .npy file of one dimension, if `rows` is 0, or two. */
void save_array(const char *name, weir_type type, size_t rows, size_t columns, const void *values);

/* Saves the text as p.json, with " for each ', and loads it. The second asserts success. */
weir_pipeline *try_text(const char *text);
weir_pipeline *load_text(const char *text);

/* The same for the text with its first `before` changed to `after`. */
weir_pipeline *try_edit_of(const char *file, const char *before, const char *after);

/* An edit to a good file, and how the message goes on after the file's name; or "..." and any part of it. */
typedef struct {
    const char *before, *after, *message;
} mistake;

void assert_mistakes(const char *good, const mistake *mistakes, size_t count);

#define SIZES(...) ((const size_t[]){__VA_ARGS__})

#define HEAD "{'weir': 1, 'name': 'test', 'batch': {'max': 8}, "
#define ROWS(type, width) "{'dtype': '" #type "', 'shape': ['batch', " #width "]}"
#define X_TO_Y "'inputs': {'x': " ROWS(f32, 2) "}, 'outputs': {'y': " ROWS(f32, 2) "}, "
#define MODULE "'modules': {'k': {'path': 'steps.so'}}, "

/* Runs the op from host to host, eagerly and frozen, and asserts y each time. It consumes the op. */
#define ASSERT_GIVES(op, x, y) assert_gives(op, x, sizeof(x), y, sizeof(y))
void assert_gives(weir_device_op *op, const void *x, size_t x_bytes, const void *y, size_t y_bytes);

/* The same op with x and y bound to host memory. */
weir_device_op *on_host(weir_device_op *op, const void *x, size_t x_bytes, void *y, size_t y_bytes);
