#include "files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* An array of u32 whose elements count up in C order. Big-endian if it is in Fortran order. */
static const weir_tensor *open_iota(const size_t shape[4], bool fortran) {
    size_t count = shape[0] * shape[1] * shape[2] * shape[3], index[4] = {0};
    uint32_t *data = malloc(count * sizeof *data);
    for (size_t i = 0; i < count; i++) {
        size_t in_c = ((index[0] * shape[1] + index[1]) * shape[2] + index[2]) * shape[3] + index[3];
        data[i] = fortran ? __builtin_bswap32((uint32_t)in_c) : (uint32_t)i;
        for (size_t axis = 0; axis < 4 && ++index[axis] == shape[axis]; axis++) index[axis] = 0;
    }
    char text[100];
    snprintf(text, sizeof text, "%zu, %zu, %zu, %zu", shape[0], shape[1], shape[2], shape[3]);
    const weir_tensor *tensor =
        open_array(fortran ? ">u4" : "<u4", fortran, text, data, count * sizeof *data);
    free(data);
    return tensor;
}

static void check_piece(const weir_tensor *tensor, size_t first, size_t count, weir_type type) {
    size_t size = weir_type_size(type), right = 0;
    char *got = malloc(count * size + !count);
    ASSERT_OK(weir_tensor_read(file, tensor, first, count, type, got, &err));
    while (right < count && !memcmp(got + right * size, &(uint64_t){first + right}, size)) right++;
    ck_assert_msg(right == count, "element %zu of %zu from %zu is wrong", right, count, first);
    free(got);
}

static const size_t shapes[][4] = {{1, 1, 1, 1},   {1, 7, 1, 1},     {2, 3, 4, 5},     {5, 1, 3, 2},
                                   {700, 3, 2, 2}, {5000, 1, 1, 31}, {2, 40000, 1, 2}, {3, 2, 170, 200}};

START_TEST(any_piece_comes_in_c_order) {
    uint64_t state = 1;
    for (int fortran = 0; fortran < 2; fortran++) {
        const weir_tensor *tensor = open_iota(shapes[_i], fortran);
        check_piece(tensor, 0, tensor->count, WEIR_U32);
        check_piece(tensor, 0, tensor->count, WEIR_I64);
        for (int i = 0; i < 16; i++) {
            state = state * 6364136223846793005u + 1442695040888963407u;
            size_t first = (state >> 40) % tensor->count;
            size_t count = (state >> 16) % (tensor->count - first + 1) >> i / 2;
            check_piece(tensor, first, count, i % 2 ? WEIR_U32 : WEIR_I64);
        }
    }
}
END_TEST

START_TEST(each_type_comes_from_fortran_order_with_either_byte_first) {
    enum { ROWS = 3, COLUMNS = 5, COUNT = ROWS * COLUMNS };
    static const char *const codes[] = {"u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"};
    bool big_endian = _i;
    for (size_t i = 0; i < LENGTH(codes); i++) {
        size_t size = (size_t)(codes[i][1] - '0');
        uint8_t stored[COUNT * 8], expected[COUNT * 8], got[COUNT * 8];
        for (size_t at = 0; at < COUNT * size; at++) {
            size_t row = at / size / COLUMNS, column = at / size % COLUMNS, byte = at % size;
            stored[(column * ROWS + row) * size + (big_endian ? size - 1 - byte : byte)] = expected[at] =
                (uint8_t)at;
        }
        const char descr[] = {big_endian ? '>' : '<', codes[i][0], codes[i][1], '\0'};
        const weir_tensor *tensor = open_array(descr, true, "3, 5", stored, COUNT * size);
        ASSERT_OK(weir_tensor_read(file, tensor, 0, COUNT, tensor->type, got, &err));
        ck_assert_mem_eq(got, expected, COUNT * size);
    }
}
END_TEST

/* The file is sparse, and reading all of it would outlast the test. */
START_TEST(a_piece_of_a_huge_file_costs_only_the_piece) {
    if (on_gpu() && skip("it uses no device, and needs a file system with sparse files")) return;
    const char *header = _i ? "{'descr': '|u1', 'fortran_order': True, 'shape': (1073741824, 64)}"
                            : "{'descr': '|u1', 'fortran_order': False, 'shape': (1073741824, 64)}";
    save_npy(1, header, NULL, 0);
    size_t count = (size_t)1 << 36;
    int descriptor = open(PATH, O_WRONLY);
    ck_assert_int_eq(pwrite(descriptor, "\7", 1, (off_t)(10 + strlen(header) + count - 1)), 1);
    close(descriptor);
    uint32_t got[1000];
    const weir_tensor *tensor = open_tensor(NULL);
    ASSERT_OK(weir_tensor_read(file, tensor, count - 1000, 1000, WEIR_U32, got, &err));
    ASSERT_HOST_ALL(got, 999, 0);
    ck_assert_uint_eq(got[999], 7);
}
END_TEST

START_TEST(floats_round_once_to_nearest_even) {
    static const struct {
        double value;
        uint16_t f16, bf16;
    } cases[] = {{1, 0x3c00, 0x3f80},
                 {-0.0, 0x8000, 0x8000},
                 {1 + 0x1p-11, 0x3c00, 0x3f80},
                 {1 + 0x1p-11 + 0x1p-40, 0x3c01, 0x3f80},
                 {1 + 0x3p-11, 0x3c02, 0x3f80},
                 {1 + 0x1p-8 + 0x1p-40, 0x3c04, 0x3f81},
                 {65519, 0x7bff, 0x4780},
                 {65520, 0x7c00, 0x4780},
                 {0x1p-25, 0, 0x3300},
                 {0x1.01p-25, 1, 0x3300},
                 {0x1p-133, 0, 1},
                 {-1e300, 0xfc00, 0xff80},
                 {NAN, 0x7fff, 0x7fff},
                 {-NAN, 0x7fff, 0x7fff}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        uint64_t bits;
        memcpy(&bits, &cases[i].value, sizeof bits);
        const weir_tensor *tensor = open_array(">f8", false, "1,", &(uint64_t){__builtin_bswap64(bits)}, 8);
        uint16_t f16, bf16;
        float f32;
        ASSERT_OK(weir_tensor_read(file, tensor, 0, 1, WEIR_F16, &f16, &err));
        ASSERT_OK(weir_tensor_read(file, tensor, 0, 1, WEIR_BF16, &bf16, &err));
        ASSERT_OK(weir_tensor_read(file, tensor, 0, 1, WEIR_F32, &f32, &err));
        ck_assert_msg(f16 == cases[i].f16 && bf16 == cases[i].bf16, "%a: %x, %x", cases[i].value, f16, bf16);
        ck_assert(isnan(cases[i].value) ? isnan(f32) : f32 == (float)cases[i].value);
    }
}
END_TEST

START_TEST(every_16_bit_float_survives_f32) {
    enum { COUNT = 1 << 16 };
    static uint16_t all[COUNT], back[COUNT];
    static float wide[COUNT];
    for (size_t i = 0; i < COUNT; i++) all[i] = (uint16_t)i;
    save_safetensors(_i ? "{'x':{'dtype':'BF16','shape':[65536],'data_offsets':[0,131072]}}"
                        : "{'x':{'dtype':'F16','shape':[65536],'data_offsets':[0,131072]}}",
                     all, sizeof all);
    const weir_tensor *tensor = open_tensor(NULL);
    ASSERT_OK(weir_tensor_read(file, tensor, 0, COUNT, WEIR_F32, wide, &err));
    ck_assert(wide[0xc000] == -2 && wide[1] == (_i ? 0x1p-133f : 0x1p-24f));
    tensor = open_array("<f4", false, "65536,", wide, sizeof wide);
    ASSERT_OK(weir_tensor_read(file, tensor, 0, COUNT, _i ? WEIR_BF16 : WEIR_F16, back, &err));
    for (size_t i = 0; i < COUNT; i++)
        if ((i & 0x7fff) > (_i ? 0x7f80u : 0x7c00u) ? !isnan(wide[i]) : back[i] != i) ck_abort_msg("%zx", i);
}
END_TEST

START_TEST(each_float_type_converts_to_each) {
    static const struct {
        const char *dtype;
        uint64_t bits; /* of -1.5 */
    } floats[] = {[WEIR_F16] = {"F16", 0xBE00},
                  [WEIR_BF16] = {"BF16", 0xBFC0},
                  [WEIR_F32] = {"F32", 0xBFC00000},
                  [WEIR_F64] = {"F64", 0xBFF8000000000000}};
    for (weir_type from = WEIR_F16; from <= WEIR_F64; from++) {
        size_t size = weir_type_size(from);
        char header[80], data[16] = {0};
        snprintf(header, sizeof header, "{'x':{'dtype':'%s','shape':[2],'data_offsets':[0,%zu]}}",
                 floats[from].dtype, 2 * size);
        memcpy(data + size, &floats[from].bits, size);
        save_safetensors(header, data, 2 * size);
        const weir_tensor *tensor = open_tensor("x");
        for (weir_type to = WEIR_F16; to <= WEIR_F64; to++) {
            char got[16] = {1}, expected[16] = {0};
            memcpy(expected + weir_type_size(to), &floats[to].bits, weir_type_size(to));
            ASSERT_OK(weir_tensor_read(file, tensor, 0, 2, to, got, &err));
            ck_assert_mem_eq(got, expected, sizeof got);
        }
        ASSERT_STATUS(weir_tensor_read(file, tensor, 0, 1, WEIR_I32, data, &err), WEIR_ERR_INVALID,
                      "tensor \"x\" is ");
    }
}
END_TEST

START_TEST(integers_convert_only_if_they_fit) {
    static const int64_t values[] = {-128, 127, 128, -129, INT64_MIN};
    const weir_tensor *t = open_array("<i8", false, "5,", values, sizeof values);
    int8_t got[8];
    ASSERT_OK(weir_tensor_read(file, t, 0, 2, WEIR_I8, got, &err));
    ck_assert(got[0] == -128 && got[1] == 127);
    ASSERT_STATUS(weir_tensor_read(file, t, 0, 3, WEIR_I8, got, &err), WEIR_ERR_INVALID,
                  "value 128 does not fit in i8");
    ASSERT_STATUS(weir_tensor_read(file, t, 3, 1, WEIR_I8, got, &err), WEIR_ERR_INVALID, "-129");
    ASSERT_STATUS(weir_tensor_read(file, t, 4, 1, WEIR_U64, got, &err), WEIR_ERR_INVALID,
                  "-9223372036854775808");
    ASSERT_STATUS(weir_tensor_read(file, t, 0, 1, WEIR_F32, got, &err), WEIR_ERR_INVALID,
                  "i64, which does not convert to f32");
    t = open_array("<u8", false, "5,", values, sizeof values);
    ASSERT_STATUS(weir_tensor_read(file, t, 4, 1, WEIR_I64, got, &err), WEIR_ERR_INVALID,
                  "value 9223372036854775808");
}
END_TEST

static const struct {
    const char *code;
    int64_t min;
    uint64_t max;
} integers[] = {[WEIR_U8] = {"u1", 0, UINT8_MAX},   [WEIR_I8] = {"i1", INT8_MIN, INT8_MAX},
                [WEIR_U16] = {"u2", 0, UINT16_MAX}, [WEIR_I16] = {"i2", INT16_MIN, INT16_MAX},
                [WEIR_U32] = {"u4", 0, UINT32_MAX}, [WEIR_I32] = {"i4", INT32_MIN, INT32_MAX},
                [WEIR_U64] = {"u8", 0, UINT64_MAX}, [WEIR_I64] = {"i8", INT64_MIN, INT64_MAX}};

static bool holds(weir_type type, uint64_t bits, bool negative) {
    return negative ? (int64_t)bits >= integers[type].min : bits <= integers[type].max;
}

/* Reads the value from a file of each type that holds it, as each type. */
static void check_conversions(uint64_t bits, bool negative) {
    for (weir_type from = WEIR_U8; from <= WEIR_I64; from++) {
        if (!holds(from, bits, negative)) continue;
        const weir_tensor *tensor = open_array(integers[from].code, false, "1,", &bits, weir_type_size(from));
        for (weir_type to = WEIR_U8; to <= WEIR_I64; to++) {
            uint64_t got = 0, expected = 0;
            memcpy(&expected, &bits, weir_type_size(to));
            weir_status status = weir_tensor_read(file, tensor, 0, 1, to, &got, NULL);
            if (holds(to, bits, negative) ? status || got != expected : status != WEIR_ERR_INVALID)
                ck_abort_msg("%" PRIx64 " from %s to %s gives %s and %" PRIx64, bits, weir_type_name(from),
                             weir_type_name(to), weir_status_name(status), got);
        }
    }
}

START_TEST(each_integer_type_converts_to_each_up_to_its_ends) {
    for (weir_type type = WEIR_U8; type <= WEIR_I64; type++) {
        int64_t min = integers[type].min;
        check_conversions((uint64_t)min, min < 0);
        if (min > INT64_MIN) check_conversions((uint64_t)(min - 1), true);
        check_conversions(integers[type].max, false);
        check_conversions(integers[type].max + 1, false);
    }
}
END_TEST

START_TEST(wrong_arguments_are_refused) {
    const weir_tensor *t = open_iota(shapes[1], false);
    uint32_t got[8];
    ASSERT_STATUS(weir_tensor_read(file, t, 1, 7, WEIR_U32, got, &err), WEIR_ERR_INVALID, "past the end");
    ASSERT_STATUS(weir_tensor_read(file, t, 2, SIZE_MAX, WEIR_U32, got, &err), WEIR_ERR_INVALID, "past the");
    ASSERT_STATUS(weir_tensor_read(file, t, 0, 1, WEIR_U32, NULL, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_STATUS(weir_tensor_read(file, NULL, 0, 1, WEIR_U32, got, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_STATUS(weir_tensor_read(file, &(weir_tensor){.name = ""}, 0, 1, WEIR_U32, got, &err),
                  WEIR_ERR_INVALID, "not one of this file's");
    WEIR_AUTO weir_buffer *longer = new_u32(8, 0), *sealed = new_u32(7, 0);
    ASSERT_STATUS(weir_tensor_upload(file, t, longer, &err), WEIR_ERR_INVALID, "the buffer has 8");
    ASSERT_OK(weir_buffer_seal(sealed, &err));
    ASSERT_STATUS(weir_tensor_upload(file, t, sealed, &err), WEIR_ERR_INVALID, "sealed");
}
END_TEST

START_TEST(an_upload_of_several_pieces_fills_just_its_view) {
    const weir_tensor *tensor = open_iota((size_t[]){1031, 1, 1, 2039}, _i);
    WEIR_AUTO weir_buffer *all = new_u32(tensor->count + 2, 9), *inner = view(all, 1, tensor->count);
    ASSERT_OK(weir_tensor_upload(file, tensor, inner, &err));
    ASSERT_IOTA(inner, 0);
    ck_assert(element(all, 0) == 9 && element(all, tensor->count + 1) == 9);
}
END_TEST

/* Such pieces have 64 MiB, so the file is small and its elements are widened. */
START_TEST(an_upload_from_fortran_order_is_cut_between_rows) {
    enum { ROWS = 2049, COLUMNS = 4099, COUNT = ROWS * COLUMNS, PRIME = 251 };
    uint8_t *stored = malloc(COUNT);
    for (size_t i = 0; i < COUNT; i++) stored[i] = (uint8_t)((i % ROWS * COLUMNS + i / ROWS) % PRIME);
    const weir_tensor *tensor = open_array("|u1", true, "2049, 4099", stored, COUNT);
    free(stored);
    WEIR_AUTO weir_buffer *wide = weir_buffer_new(ctx, WEIR_U64, COUNT, &err);
    ASSERT_OK(weir_tensor_upload(file, tensor, wide, &err));
    uint64_t *got = malloc(COUNT * sizeof *got);
    weir_status status = weir_buffer_read(wide, got, COUNT * sizeof *got, &err);
    size_t right = 0;
    while (!status && right < COUNT && got[right] == right % PRIME) right++;
    free(got);
    ck_assert_msg(right == COUNT, "element %zu is wrong. %s", right, err.message);
}
END_TEST

START_TEST(a_file_that_changes_while_open_gives_an_error) {
    uint32_t got[120];
    const weir_tensor *t = open_iota(shapes[2], _i);
    ck_assert(!truncate(PATH, 200));
    ASSERT_STATUS(weir_tensor_read(file, t, 0, 120, WEIR_U32, got, &err), WEIR_ERR_INVALID, "truncated");
    ASSERT_STATUS(weir_tensor_read(file, t, 0, 1, WEIR_U32, got, &err), WEIR_ERR_INVALID, "truncated");

    open_iota(shapes[2], _i);
    ck_assert(!utimensat(AT_FDCWD, PATH, (struct timespec[]){{.tv_sec = 1}, {.tv_sec = 1}}, 0));
    t = open_tensor(NULL);
    int descriptor = open(PATH, O_WRONLY);
    ck_assert(pwrite(descriptor, "x", 1, 200) == 1 && !close(descriptor));
    ASSERT_STATUS(weir_tensor_read(file, t, 0, 1, WEIR_U32, got, &err), WEIR_ERR_INVALID, "changed");

    t = open_iota(shapes[2], _i);
    ck_assert(!unlink(PATH));
    check_piece(t, 0, 120, WEIR_U32);
    save_bytes("new", 3);
    ASSERT_STATUS(weir_tensor_read(file, t, 0, 1, WEIR_U32, got, &err), WEIR_ERR_INVALID, "replaced");
}
END_TEST

void add_read_tests(Suite *suite) {
    TCase *tests = add_file_case(suite, "reading");
    tcase_add_loop_test(tests, any_piece_comes_in_c_order, 0, LENGTH(shapes));
    tcase_add_loop_test(tests, each_type_comes_from_fortran_order_with_either_byte_first, 0, 2);
    tcase_add_loop_test(tests, a_piece_of_a_huge_file_costs_only_the_piece, 0, 2);
    tcase_add_test(tests, floats_round_once_to_nearest_even);
    tcase_add_loop_test(tests, every_16_bit_float_survives_f32, 0, 2);
    tcase_add_test(tests, each_float_type_converts_to_each);
    tcase_add_test(tests, integers_convert_only_if_they_fit);
    tcase_add_test(tests, each_integer_type_converts_to_each_up_to_its_ends);
    tcase_add_test(tests, wrong_arguments_are_refused);
    tcase_add_loop_test(tests, an_upload_of_several_pieces_fills_just_its_view, 0, 2);
    tcase_add_test(tests, an_upload_from_fortran_order_is_cut_between_rows);
    tcase_add_loop_test(tests, a_file_that_changes_while_open_gives_an_error, 0, 2);
}
