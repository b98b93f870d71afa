/* When tensor maps are encoded, and what is refused. gpu_test.c loads through real ones. */
#include "launches.h"

enum { WIDTH = 16, HEIGHT = 4, N = WIDTH * HEIGHT };

#define FOLLOW "tensor_map map, out u32 seen[2]"
#define ONLY_ON_CPU() (on_gpu() && skip("it looks inside the CPU device's tensor maps"))

static weir_tensor_map matrix(weir_buffer *x) {
    return (weir_tensor_map){
        .buffer = x, .mode = WEIR_MODE_IN, .rank = 2, .shape = {WIDTH, HEIGHT}, .box = {16, 2}};
}

static weir_device_op *follow(weir_module *module, weir_buffer *x, weir_buffer *seen) {
    weir_tensor_map map = matrix(x);
    return weir_op_launch_named(module, "follow", ONE_THREAD,
                                ARGS(weir_arg_tensor_map(&map), weir_arg_buffer(seen)));
}

START_TEST(a_map_has_its_buffers_address_and_strides_in_bytes) {
    if (ONLY_ON_CPU()) return;
    WEIR_AUTO weir_module *module = load_as("follow", _i < WAYS ? FOLLOW : NULL);
    WEIR_AUTO weir_buffer *x = new_u32(N, 7), *seen = new_u32(2, 0);
    weir_tensor_map map = matrix(x);
    map.shape[0] = 5;
    map.strides[1] = 12;
    ASSERT_OK(launch_in(_i % WAYS, module, "follow", ONE_THREAD,
                        ARGS(weir_arg_tensor_map(&map), weir_arg_buffer(seen))));
    ASSERT_ELEMENTS(seen, 7, 48);
}
END_TEST

START_TEST(a_map_has_the_drivers_number_for_its_buffers_type) {
    if (ONLY_ON_CPU()) return;
    /* As cuda.h has them in CUtensorMapDataType. */
    static const uint32_t numbers[] = {
        [WEIR_BOOL] = 0, [WEIR_U8] = 0,  [WEIR_I8] = 0,  [WEIR_U16] = 1, [WEIR_I16] = 1,
        [WEIR_U32] = 2,  [WEIR_I32] = 3, [WEIR_U64] = 4, [WEIR_I64] = 5, [WEIR_F16] = 6,
        [WEIR_F32] = 7,  [WEIR_F64] = 8, [WEIR_BF16] = 9};
    WEIR_AUTO weir_module *module = load_as("read_type", "tensor_map map, out u32 seen[1]");
    for (weir_type type = WEIR_BOOL; type <= WEIR_F64; type++) {
        WEIR_AUTO weir_buffer *x = weir_buffer_new(ctx, type, N, &err), *seen = new_u32(1, 99);
        weir_tensor_map map = matrix(x);
        ASSERT_OK(launch_in(EAGERLY, module, "read_type", ONE_THREAD,
                            ARGS(weir_arg_tensor_map(&map), weir_arg_buffer(seen))));
        ASSERT_ALL(seen, numbers[type]);
    }
}
END_TEST

START_TEST(a_map_follows_temps_and_slots_and_outlasts_a_misaligned_binding) {
    if (ONLY_ON_CPU()) return;
    WEIR_AUTO weir_module *module = load_as("follow", FOLLOW);
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, N), *temp = weir_temp(WEIR_U32, N),
                          *x = new_u32((size_t)2 * N, 0), *seen = new_u32(2, 0), *seen_temp = new_u32(2, 0);
    ASSERT_RUNS(iota(x, 0));
    weir_device_op *op = WEIR_ALL(follow(module, slot, seen), fill(temp, 9), follow(module, temp, seen_temp));
    WEIR_AUTO weir_graph *graph = _i ? weir_graph_freeze(rt, op, NULL, &err) : NULL;
    if (_i) op = weir_op_replay(graph);
    for (uint32_t first = 0; first <= 8; first += 2) {
        WEIR_AUTO weir_buffer *part = view(x, first, N);
        weir_device_op *bound = WEIR_BIND(weir_ref(op), weir_bind_buffer("x", part));
        if (first % 4) {
            ASSERT_FAILS(bound, WEIR_ERR_INVALID, "tensor map 'map': is its buffer aligned to 16 bytes?");
            drain();
            continue;
        }
        ASSERT_RUNS(bound);
        ASSERT_ELEMENTS(seen, first, WIDTH * 4);
        ASSERT_ELEMENTS(seen_temp, 9, WIDTH * 4);
    }
    weir_unref(op);
}
END_TEST

/* The map that matrix() makes is refused once `change` has been made to it. */
#define ASSERT_SPOILS(change, text)                                                               \
    do {                                                                                          \
        weir_tensor_map map = matrix(x);                                                          \
        map.change;                                                                               \
        ASSERT_REFUSED(weir_op_launch_named(module, "follow", ONE_THREAD,                         \
                                            ARGS(weir_arg_tensor_map(&map), weir_arg_buffer(x))), \
                       WEIR_ERR_INVALID, text);                                                   \
    } while (0)

START_TEST(a_wrong_map_is_refused_by_its_field) {
    if (on_gpu() && skip("the checks are the same on every device that has tensor maps")) return;
    WEIR_AUTO weir_module *module = load_as("follow", FOLLOW);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *odd = view(x, 1, N - 1);
    ASSERT_SPOILS(buffer = NULL, "'map' is a tensor map whose buffer is NULL");
    ASSERT_SPOILS(buffer = odd, "not aligned to 16 bytes");
    ASSERT_SPOILS(mode = 0, "no weir_mode");
    ASSERT_SPOILS(rank = 6, "of rank 6");
    ASSERT_SPOILS(shape[1] = 0, "shape[1] is 0");
    ASSERT_SPOILS(shape[1] = HEIGHT + 1, "spans 320 bytes, but the buffer has 256");
    ASSERT_SPOILS(shape[0] = 15, "strides[1] comes to 60 bytes");
    ASSERT_SPOILS(strides[1] = (uint64_t)1 << 62, "below 2^40");
    ASSERT_SPOILS(shape[1] = map.strides[1] = (uint64_t)1 << 32, "but the buffer has 256");
    ASSERT_SPOILS(strides[0] = 2, "strides[0] is 2");
    ASSERT_SPOILS(box[1] = 257, "box[1] is 257");
    ASSERT_SPOILS(box[0] = 3, "box[0] comes to 12 bytes");
    ASSERT_SPOILS(steps[1] = 9, "steps[1] is 9");
    ASSERT_SPOILS(swizzle_bytes = 32, "at least the 64 bytes of box[0]");
    ASSERT_SPOILS(l2_promotion_bytes = 32, "l2_promotion_bytes is 32");
    ASSERT_SPOILS(nan_fill = true, "its buffer holds u32");
    ASSERT_SPOILS(reserved[3] = 1, "reserved[3]");
}
END_TEST

void add_tensor_map_tests(Suite *suite) {
    TCase *tests = add_case(suite, "tensor maps");
    tcase_add_loop_test(tests, a_map_has_its_buffers_address_and_strides_in_bytes, 0, 2 * WAYS);
    tcase_add_test(tests, a_map_has_the_drivers_number_for_its_buffers_type);
    tcase_add_loop_test(tests, a_map_follows_temps_and_slots_and_outlasts_a_misaligned_binding, 0, 2);
    tcase_add_test(tests, a_wrong_map_is_refused_by_its_field);
}
