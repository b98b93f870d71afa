/* Writes an ONNX file, node by node. There is one model at a time, and all that is returned here lasts until
 * the next one starts. */
#pragma once

#include "../json/files.h"
#include "onnx.pb-c.h"

typedef struct {
    size_t count;
    int64_t items[WEIR_MAX_RANK + 1];
} list;

#define LIST(...) ((list){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})

/* The product of the items. */
int64_t count_of(list sizes);

/* ONNX's numbers for types. */
enum { FLOAT = 1, UINT8 = 2, INT32 = 6, INT64 = 7, STRING = 8, BOOL = 9, FLOAT16 = 10 };

/* Tests may change it before they save it. */
extern WeirOnnx__Model model;

/* A case with a folder, in which each test has started a model of opset 20. */
TCase *add_model_case(Suite *suite, const char *name);

void start_model(int64_t opset);

/* These return the new tensor's name. A size of -1 is the dimension "n". */
char *add_input(const char *name, int type, list sizes);
char *add_weight(int type, list sizes, const void *data, size_t bytes);
char *integers(list items);
char *integer(int64_t value);
char *number(float value);

/* Its name is its kind and its place, such as "Add_2". An input of "" is left out. */
char *add_node(const char *kind, const char *const *inputs, size_t count);
#define NODE(kind, ...) \
    add_node(kind, (const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))

/* These give the last node an attribute, and return its output. */
char *with_integer(const char *name, int64_t value);
char *with_integers(const char *name, list values);
char *with_real(const char *name, float value);
char *with_text(const char *name, const char *value);

void add_output(const char *name, int type);

/* Renames the last node's output, which is given, and makes it the model's output "y". */
void end_with(const char *name, int type);

/* Moves the last weight's data out of the model, without writing them anywhere. */
void make_external(const char *location, const char *offset);

/* Returns the path of m.onnx, in the test's folder. */
const char *save_model(void);

/* These save it first. The second asserts success. */
weir_pipeline *try_model(weir_type precision);
weir_pipeline *load_model(weir_type precision);

/* Ends the model with this output, asserts that it gives y for x, and starts another. */
#define ASSERT_MODEL_GIVES(output, type, precision, x, y) \
    assert_model_gives(output, type, precision, x, sizeof(x), y, sizeof(y))
void assert_model_gives(const char *output, int type, weir_type precision, const void *x, size_t x_bytes,
                        const void *y, size_t y_bytes);
