#include "graph/pipeline/model/program/program.h"

#include "graph/pipeline/model/plain/numbers.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>

static_assert((int)PLAIN_F64 == (int)WEIR_F64, "a type is passed to the kernels as it is");
static_assert((int)PLAIN_MAX_RANK == (int)WEIR_MAX_RANK, "a map has the axes of any tensor");

void weir__program_free(weir__program *program) {
    weir__arena_free(&program->arena);
    weir__arena_free(&program->folded);
}

__attribute__((format(printf, 3, 0))) static void set_error(weir__program *program, weir_status status,
                                                            const char *format, va_list arguments) {
    char why[sizeof program->error->message];
    vsnprintf(why, sizeof why, format, arguments);
    if (program->origin)
        weir_fail(program->error, status, "%s: %s", program->origin, why);
    else
        weir_fail(program->error, status, "%s", why);
}

void weir__program_fail(weir__program *program, weir_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_error(program, status, format, arguments);
    va_end(arguments);
    longjmp(program->on_failure, 1);
}

void weir__refuse(weir__program *program, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_error(program, WEIR_ERR_INVALID, format, arguments);
    va_end(arguments);
    longjmp(program->on_failure, 1);
}

void weir__program_propagate(weir__program *program, const weir_error *cause) {
    program->error->driver_code = cause->driver_code;
    weir__program_fail(program, cause->status, "%s", cause->message);
}

void weir__program_no_memory(weir__program *program) {
    weir__program_fail(program, WEIR_ERR_NO_MEMORY, "out of host memory");
}

void *weir__program_take(weir__program *program, size_t count, size_t size) {
    void *memory = weir__arena_take(&program->arena, count * size);
    if (!memory) weir__program_no_memory(program);
    return memset(memory, 0, count * size);
}

void weir__values_add(weir__program *program, weir__values *list, weir__value *value) {
    if (list->count == list->capacity) {
        list->capacity = WEIR__MAX(2 * list->capacity, 8);
        weir__value **larger = weir__program_take(program, list->capacity, sizeof *larger);
        if (list->count) memcpy(larger, list->items, list->count * sizeof *larger);
        list->items = larger;
    }
    list->items[list->count++] = value;
}

void weir__require_valid_shape(weir__program *program, const weir__shape *shape) {
    int64_t count = 1;
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        int64_t size = shape->sizes[axis];
        if (size < 0)
            weir__refuse(program, "the shape %s has a negative size", weir__shape_text_of(shape).text);
        if (__builtin_mul_overflow(count, WEIR__MAX(size, 1), &count) || count > WEIR__MAX_ELEMENTS)
            weir__program_fail(program, WEIR_ERR_LIMIT, "the sizes of %s overflow the limit of 2^48 elements",
                               weir__shape_text_of(shape).text);
    }
}

void weir__shape_add(weir__program *program, weir__shape *shape, int64_t size) {
    if (shape->rank == WEIR_MAX_RANK)
        weir__program_fail(program, WEIR_ERR_LIMIT, "a tensor is past the limit of %d axes", WEIR_MAX_RANK);
    shape->sizes[shape->rank++] = size;
}

uint32_t weir__check_stored(weir__program *program, int64_t count) {
    if (count > WEIR__MAX_STORED_ELEMENTS)
        weir__program_fail(program, WEIR_ERR_LIMIT,
                           "a tensor of %" PRId64 " elements is past the limit of %" PRId64, count,
                           WEIR__MAX_STORED_ELEMENTS);
    return (uint32_t)count;
}

int64_t weir__add_sizes(weir__program *program, int64_t a, int64_t b) {
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum) || sum > WEIR__MAX_ELEMENTS || sum < -WEIR__MAX_ELEMENTS)
        weir__program_fail(program, WEIR_ERR_LIMIT, "the size %" PRId64 " + %" PRId64 " overflows", a, b);
    return sum;
}

int64_t weir__multiply_sizes(weir__program *program, int64_t a, int64_t b) {
    int64_t product;
    if (__builtin_mul_overflow(a, b, &product) || product > WEIR__MAX_ELEMENTS ||
        product < -WEIR__MAX_ELEMENTS)
        weir__program_fail(program, WEIR_ERR_LIMIT, "the size %" PRId64 " * %" PRId64 " overflows", a, b);
    return product;
}

__extension__ typedef unsigned __int128 wide;

/* FNV-1a with 128 bits, at which no two values of a model meet by chance. */
static void hash_bytes(wide *hash, const void *data, size_t bytes) {
    const wide prime = ((wide)1 << 88) + 0x13b;
    const uint8_t *each = data;
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it misreads integers' bytes. */
    for (size_t i = 0; i < bytes; i++) *hash = (*hash ^ each[i]) * prime;
}

static weir__fingerprint fingerprint_of(const weir__value *value) {
    wide hash = (wide)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d;
    const uint32_t head[] = {value->primitive, value->type, value->shape.rank, (uint32_t)value->input_count};
    hash_bytes(&hash, head, sizeof head);
    hash_bytes(&hash, value->shape.sizes, value->shape.rank * sizeof(int64_t));
    hash_bytes(&hash, &value->as, sizeof value->as);
    for (size_t i = 0; i < value->input_count; i++) {
        weir__fingerprint input = value->inputs[i] ? value->inputs[i]->fingerprint : (weir__fingerprint){0};
        hash_bytes(&hash, &input, sizeof input);
    }
    if (value->primitive == WEIR__LITERAL)
        hash_bytes(&hash, value->elements, (size_t)value->count * weir_type_size(value->type));
    return (weir__fingerprint){(uint64_t)hash, (uint64_t)(hash >> 64)};
}

static bool can_be_folded(const weir__value *value) {
    if (value->primitive == WEIR__INPUT || weir__runs_only_on_device(value)) return false;
    for (size_t i = 0; i < value->input_count; i++)
        if (!value->inputs[i]->is_constant) return false;
    return true;
}

static void *copy_of(weir__program *program, const void *data, size_t count, size_t size) {
    void *copy = weir__program_take(program, count, size);
    return count ? memcpy(copy, data, count * size) : copy;
}

weir__value *weir__add_value(weir__program *program, const weir__value *wanted) {
    weir__require_valid_shape(program, &wanted->shape);
    WEIR__VALUE(value, WEIR__LITERAL, wanted->type, wanted->shape);
    value.count = weir__shape_count(&value.shape);
    if (value.count) {
        value.primitive = wanted->primitive;
        value.inputs = wanted->inputs;
        value.input_count = wanted->input_count;
        memcpy(&value.as, &wanted->as, sizeof value.as);
        if (value.primitive == WEIR__LITERAL) value.elements = wanted->elements;
    }
    value.fingerprint = fingerprint_of(&value);
    weir__key key = weir__key_of(value.fingerprint);
    weir__value *added = weir__table_get(&program->by_fingerprint, key);
    if (added) return added;

    if (++program->value_count > WEIR__MAX_VALUES)
        weir__program_fail(program, WEIR_ERR_LIMIT,
                           "at these sizes the model is past the limit of %d operations", WEIR__MAX_VALUES);
    value.is_constant = can_be_folded(&value);
    value.origin = program->origin;
    value.inputs = copy_of(program, value.inputs, value.input_count, sizeof *value.inputs);
    if (value.primitive == WEIR__LITERAL)
        value.elements = copy_of(program, value.elements, (size_t)value.count, weir_type_size(value.type));
    added = copy_of(program, &value, 1, sizeof value);
    if (!weir__table_put(&program->by_fingerprint, &program->arena, key, added))
        weir__program_no_memory(program);
    return added;
}

weir__value *weir__add_with(weir__program *program, weir__value *wanted, weir__value *const *inputs,
                            size_t count) {
    wanted->inputs = (weir__value **)inputs;
    wanted->input_count = count;
    return weir__add_value(program, wanted);
}

weir__value *weir__literal(weir__program *program, weir_type type, weir__shape shape, const void *elements) {
    WEIR__VALUE(literal, WEIR__LITERAL, type, shape);
    literal.elements = elements;
    return weir__add_value(program, &literal);
}

static weir__value *scalar_from(weir__program *program, weir_type type, plain_type from,
                                plain_number number) {
    void *element = weir__program_take(program, 1, sizeof number);
    plain_store((plain_type)type, element, 0, plain_cast(from, (plain_type)type, number));
    return weir__literal(program, type, (weir__shape){0}, element);
}

weir__value *weir__scalar(weir__program *program, weir_type type, double value) {
    return scalar_from(program, type, PLAIN_F64, plain_real(value));
}

weir__value *weir__integer_scalar(weir__program *program, weir_type type, int64_t value) {
    return scalar_from(program, type, PLAIN_I64, plain_integer(value));
}
