/* A program is a network at fixed sizes, as a graph of values. One thread builds it, and all its memory goes
 * at once.
 *
 * Whatever takes a program does not return from a failure: it sets the error, and jumps to `on_failure`. So
 * the code that builds one may own nothing that the program does not. */
#pragma once

#include "graph/pipeline/model/program/value.h"

#include <setjmp.h>

enum { WEIR__MAX_VALUES = 1 << 20 };

/* Of a value that is never stored, such as the scores of attention; and of one that is. */
#define WEIR__MAX_ELEMENTS ((int64_t)1 << 48)
#define WEIR__MAX_STORED_ELEMENTS ((int64_t)INT32_MAX - 1023)

typedef struct {
    weir__value **items;
    size_t count, capacity;
} weir__values;

typedef struct {
    weir__arena arena;
    weir__table by_fingerprint;
    size_t value_count;
    weir__values outputs;
    uint32_t visit;

    weir__arena folded;
    weir__values fold_stack;
    uint32_t fold_round;
    uint64_t fold_budget; /* in bytes */
    bool is_laying_out;   /* the weights of a layer, which the host then no longer needs */
    /* Brings back the weights that have left the host. */
    weir_status (*restore_weights)(void *data, weir_error *error);
    void *restore_data;

    const char *origin; /* of the values that are added now */
    weir_error *error;
    jmp_buf on_failure;
} weir__program;

void weir__program_free(weir__program *program);

/* The message starts with the present origin. The first is for a mistake in the model or its sizes. */
_Noreturn void weir__refuse(weir__program *program, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
_Noreturn void weir__program_fail(weir__program *program, weir_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void weir__program_propagate(weir__program *program, const weir_error *cause);
_Noreturn void weir__program_no_memory(weir__program *program);

/* Zeroed memory that lasts as long as the program. */
void *weir__program_take(weir__program *program, size_t count, size_t size);

void weir__values_add(weir__program *program, weir__values *list, weir__value *value);

/* Fails unless no size is negative and their product is within the limit. */
void weir__require_valid_shape(weir__program *program, const weir__shape *shape);
void weir__shape_add(weir__program *program, weir__shape *shape, int64_t size);

/* Fails unless a kernel can index that many elements. */
uint32_t weir__check_stored(weir__program *program, int64_t count);

/* Sums and products of sizes, which fail if they overflow. */
int64_t weir__add_sizes(weir__program *program, int64_t a, int64_t b);
int64_t weir__multiply_sizes(weir__program *program, int64_t a, int64_t b);

/* Adds a value like `wanted`, whose fields up to `as` are set and are copied, or finds an equal one. A value
 * with no elements is always a literal. */
weir__value *weir__add_value(weir__program *program, const weir__value *wanted);

/* Zeroed parameters. An initialiser would zero only one member. */
#define WEIR__VALUE(name, primitive_, type_, shape_) \
    weir__value name;                                \
    memset(&(name), 0, sizeof(name));                \
    (name).primitive = (primitive_);                 \
    (name).type = (type_);                           \
    (name).shape = (shape_)

/* The same, with these inputs. */
weir__value *weir__add_with(weir__program *program, weir__value *wanted, weir__value *const *inputs,
                            size_t count);
#define WEIR__ADD(program, wanted, ...)                             \
    weir__add_with(program, wanted, (weir__value *[]){__VA_ARGS__}, \
                   sizeof((weir__value *[]){__VA_ARGS__}) / sizeof(weir__value *))

/* Dense elements, which are copied. */
weir__value *weir__literal(weir__program *program, weir_type type, weir__shape shape, const void *elements);
weir__value *weir__scalar(weir__program *program, weir_type type, double value);
weir__value *weir__integer_scalar(weir__program *program, weir_type type, int64_t value);
