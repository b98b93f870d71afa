/* Tensors' types and elements, as the protocol writes them in JSON. Any thread. */
#pragma once

#include "bytes.h"

#include <weir/tensor.h>

#include <jansson.h>

/* "FP32" and so on. */
const char *datatype_name(weir_type type);

/* One element of an array, as a number. The number fits the type. */
double element_load(const void *elements, weir_type type, size_t index);
void element_store(void *elements, weir_type type, size_t index, double number);

/* Whether it is a whole number that JSON has carried exactly, such as 3 or 3.0. */
bool whole_number(const json_t *value, int64_t *number);

/* Appends the elements of `data`, which is flat or nested as the tensor is. */
weir_status elements_read(bytes *to, const json_t *data, const weir_tensor *tensor, weir_error *error);

/* Appends a flat array. */
void elements_write(bytes *to, const char *elements, const weir_tensor *tensor);
