/* Clusters, grid-wide barriers and TMA, against host results. A value of 57005 (0xdead) means that a kernel
 * of together.cu did not get its cluster, its cooperative launch or its tile. */
#include "ways.h"

#include <stdio.h>

enum { BLOCKS = 32, WIDTH = 40, PITCH = 48, HEIGHT = 20, TILE_WIDTH = 16, TILE_HEIGHT = 8 };
enum { MATRIX = PITCH * HEIGHT, TILE = TILE_WIDTH * TILE_HEIGHT };

/* NULL if the test must be skipped. */
static weir_module *load(void) {
    static char text[1 << 18];
    static const weir_kernel_image kernels[] = {
        {.name = "rotate_cluster", .signature = "u32 size, inout u32 x[]", .programmatic_from = 90},
        {.name = "rotate_four", .signature = "u32 size, inout u32 x[]", .programmatic_from = 90},
        {.name = "reverse_grid", .signature = "inout u32 x[]", .programmatic_from = 90},
        {.name = "load_tile", .signature = "block(1), tensor_map map, i32 x, i32 y, out u32 tile[128]"},
    };
    static const weir_ptx_image ptx = {.compute_capability = 90, .text = text};
    static const weir_module_image image = {.size = sizeof image,
                                            .name = "together",
                                            .kernels = kernels,
                                            .kernel_count = LENGTH(kernels),
                                            .ptx = &ptx,
                                            .ptx_count = 1};
    if (!on_gpu() && skip("it needs a GPU")) return NULL;
    FILE *file = fopen(data_path("together.ptx"), "rb");
    if (!file) {
        skip("the build found no nvcc");
        return NULL;
    }
    size_t length = fread(text, 1, sizeof text, file);
    fclose(file);
    ck_assert_uint_lt(length, sizeof text);
    weir_error error = {0};
    weir_module *module = weir_module_load(ctx, &image, &error);
    if (strstr(error.message, "no code for") && skip("it needs compute capability 9.0")) return NULL;
    ASSERT_ERROR(error, WEIR_OK, "");
    return module;
}

static weir_buffer *new_iota(size_t count, uint32_t first) {
    weir_buffer *x = new_u32(count, 0);
    ASSERT_RUNS(iota(x, first));
    return x;
}

static weir_launch in_clusters(uint32_t size) {
    return (weir_launch){.grid = {BLOCKS}, .block = {32}, .cluster = {size}};
}

static void assert_rotated(weir_buffer *x, uint32_t first, uint32_t size, uint32_t times) {
    for (uint32_t i = 0; i < BLOCKS; i++)
        ck_assert_uint_eq(element(x, i), first + i / size * size + (i + times) % size + times);
}

START_TEST(blocks_of_a_cluster_read_each_others_shared_memory) {
    WEIR_AUTO weir_module *module = load();
    if (!module) return;
    const struct {
        const char *kernel;
        uint32_t given, size, flags;
    } cases[] = {{"rotate_cluster", 2, 2, 0},   {"rotate_cluster", 8, 8, 0},
                 {"rotate_four", 0, 4, 0},      {"rotate_four", 4, 4, 0},
                 {"rotate_cluster", 16, 16, 0}, {"rotate_cluster", 2, 2, WEIR_LAUNCH_COOPERATIVE}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        WEIR_AUTO weir_buffer *x = new_iota(BLOCKS, 0);
        weir_launch launch = in_clusters(cases[i].given);
        launch.flags = cases[i].flags;
        launch_in(_i, module, cases[i].kernel, launch, ARGS(weir_arg_u32(cases[i].size), weir_arg_buffer(x)));
        if (cases[i].size > 8 && err.status == WEIR_ERR_LIMIT) {
            ASSERT_ERROR(err, WEIR_ERR_LIMIT, "limit of 8");
            continue;
        }
        ck_assert_msg(!err.status, "case %zu: %s", i, err.message);
        ck_assert_msg(element(x, 0) == 2, "case %zu: x[0] is %u", i, element(x, 0));
        assert_rotated(x, 0, cases[i].size, 1);
    }
}
END_TEST

START_TEST(a_wrong_cluster_is_refused) {
    WEIR_AUTO weir_module *module = load();
    if (!module) return;
    WEIR_AUTO weir_buffer *x = new_u32(BLOCKS, 0);
    const weir_arg args[] = {weir_arg_u32(0), weir_arg_buffer(x)};
    ASSERT_STATUS(launch_in(EAGERLY, module, "rotate_cluster", in_clusters(3), args, 2), WEIR_ERR_INVALID,
                  "grid x is 32, expected a multiple of the cluster's 3");
    ASSERT_STATUS(launch_in(EAGERLY, module, "rotate_four", in_clusters(2), args, 2), WEIR_ERR_INVALID,
                  "cluster x is 2, but the kernel requires 4");
    ASSERT_STATUS(launch_in(EAGERLY, module, "rotate_cluster", in_clusters(BLOCKS), args, 2), WEIR_ERR_LIMIT,
                  "a cluster of 32 blocks is past the kernel's limit of");

    WEIR_AUTO weir_kernel *kernel = weir_module_kernel(module, "rotate_four", &err);
    weir_launch launch;
    ASSERT_OK(weir_launch_by_occupancy(kernel, 1, 0, &launch, &err));
    ck_assert_uint_eq(launch.grid[0], 4);
}
END_TEST

START_TEST(a_chain_of_cluster_nodes_overlaps_and_is_patched) {
    WEIR_AUTO weir_module *module = load();
    if (!module) return;
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, BLOCKS);
    weir_device_op *op = weir_op_launch_named(module, "rotate_cluster", in_clusters(4),
                                              ARGS(weir_arg_u32(4), weir_arg_buffer(slot)));
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(rt, WEIR_ALL(weir_ref(op), weir_ref(op), op), NULL, &err);
    ASSERT_ERROR(err, WEIR_OK, "");
    WEIR_AUTO weir_buffer *a = new_iota(BLOCKS, 0), *b = new_iota(BLOCKS, 100);
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", a)));
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", b)));
    assert_rotated(a, 0, 4, 3);
    assert_rotated(b, 100, 4, 3);
    ck_assert_uint_ge(weir_graph_counter(graph, WEIR_GRAPH_PROGRAMMATIC_EDGES), 2);
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_REBUILDS), 0);
}
END_TEST

static weir_launch whole_device(weir_module *module) {
    WEIR_AUTO weir_kernel *kernel = weir_module_kernel(module, "reverse_grid", &err);
    weir_launch launch;
    ASSERT_OK(weir_launch_by_occupancy(kernel, SIZE_MAX, 0, &launch, &err));
    ck_assert_uint_gt(launch.grid[0], 1);
    launch.flags = WEIR_LAUNCH_COOPERATIVE;
    return launch;
}

static void assert_reversed(weir_buffer *x, uint32_t count, uint32_t first) {
    for (uint32_t i = 0; i < count; i++) ck_assert_uint_eq(element(x, i), first + count - 1 - i);
}

START_TEST(a_grid_that_fills_the_device_passes_a_barrier) {
    WEIR_AUTO weir_module *module = load();
    if (!module) return;
    weir_launch launch = whole_device(module);
    WEIR_AUTO weir_buffer *x = new_iota(launch.grid[0], 0);
    ASSERT_OK(launch_in(_i, module, "reverse_grid", launch, ARGS(weir_arg_buffer(x))));
    assert_reversed(x, launch.grid[0], 1);
}
END_TEST

START_TEST(cooperative_nodes_have_ordinary_edges_and_are_patched) {
    WEIR_AUTO weir_module *module = load();
    if (!module) return;
    weir_launch launch = whole_device(module);
    uint32_t count = launch.grid[0];
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, count);
    weir_device_op *op = weir_op_launch_named(module, "reverse_grid", launch, ARGS(weir_arg_buffer(slot)));
    WEIR_AUTO weir_graph *graph =
        weir_graph_freeze(rt, WEIR_ALL(add(slot, 10), weir_ref(op), weir_ref(op), op), NULL, &err);
    ASSERT_ERROR(err, WEIR_OK, "");
    WEIR_AUTO weir_buffer *a = new_iota(count, 0), *b = new_iota(count, 100);
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", a)));
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", b)));
    assert_reversed(a, count, 13);
    assert_reversed(b, count, 113);
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_PROGRAMMATIC_EDGES), 0);
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_REBUILDS), 0);
}
END_TEST

/* The tile hangs over the matrix's right and bottom edges, where it reads zeros. */
enum { TILE_X = 32, TILE_Y = 15 };

#define TILE_ARGS(matrix, tile)                                                     \
    ARGS(weir_arg_tensor_map(&(weir_tensor_map){.buffer = (matrix),                 \
                                                .mode = WEIR_MODE_IN,               \
                                                .rank = 2,                          \
                                                .shape = {WIDTH, HEIGHT},           \
                                                .strides = {1, PITCH},              \
                                                .box = {TILE_WIDTH, TILE_HEIGHT}}), \
         weir_arg_i32(TILE_X), weir_arg_i32(TILE_Y), weir_arg_buffer(tile))

static void assert_tile(weir_buffer *tile, uint32_t first) {
    for (uint32_t i = 0; i < TILE; i++) {
        uint32_t x = TILE_X + i % TILE_WIDTH, y = TILE_Y + i / TILE_WIDTH;
        ck_assert_uint_eq(element(tile, i), x < WIDTH && y < HEIGHT ? first + y * PITCH + x : 0);
    }
}

START_TEST(a_tile_is_loaded_through_a_tensor_map) {
    WEIR_AUTO weir_module *module = load();
    if (!module) return;
    WEIR_AUTO weir_buffer *matrix = new_iota(MATRIX, 1), *tile = new_u32(TILE, 1);
    ASSERT_OK(launch_in(_i, module, "load_tile", ONE_THREAD, TILE_ARGS(matrix, tile)));
    assert_tile(tile, 1);
}
END_TEST

START_TEST(a_frozen_tensor_map_follows_its_slot_and_its_temp) {
    WEIR_AUTO weir_module *module = load();
    if (!module) return;
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, MATRIX), *temp = weir_temp(WEIR_U32, MATRIX),
                          *tile = new_u32(TILE, 1), *temp_tile = new_u32(TILE, 1);
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(
        rt,
        WEIR_ALL(weir_op_launch_named(module, "load_tile", ONE_THREAD, TILE_ARGS(slot, tile)), iota(temp, 7),
                 weir_op_launch_named(module, "load_tile", ONE_THREAD, TILE_ARGS(temp, temp_tile))),
        NULL, &err);
    ASSERT_ERROR(err, WEIR_OK, "");
    WEIR_AUTO weir_buffer *a = new_iota(MATRIX, 1), *b = new_iota(MATRIX, 5000);
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", a)));
    assert_tile(tile, 1);
    ASSERT_RUNS(WEIR_BIND(weir_op_replay(graph), weir_bind_buffer("x", b)));
    assert_tile(tile, 5000);
    assert_tile(temp_tile, 7);
}
END_TEST

int main(void) {
    Suite *suite = suite_create("launches_gpu");
    TCase *tests = add_case(suite, "together");
    tcase_add_loop_test(tests, blocks_of_a_cluster_read_each_others_shared_memory, 0, WAYS);
    tcase_add_test(tests, a_wrong_cluster_is_refused);
    tcase_add_test(tests, a_chain_of_cluster_nodes_overlaps_and_is_patched);
    tcase_add_loop_test(tests, a_grid_that_fills_the_device_passes_a_barrier, 0, WAYS);
    tcase_add_test(tests, cooperative_nodes_have_ordinary_edges_and_are_patched);
    tcase_add_loop_test(tests, a_tile_is_loaded_through_a_tensor_map, 0, WAYS);
    tcase_add_test(tests, a_frozen_tensor_map_follows_its_slot_and_its_temp);
    return run_suite(suite, true);
}
