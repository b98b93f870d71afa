/* Drawings, as text and as Graphviz reads them. */
#include "freezing.h"

#include <stdio.h>

static char *drawn; /* the latest drawing */

static void forget_drawing(void) {
    free(drawn);
    drawn = NULL;
}

static void keep_drawing(char *text) {
    ck_assert_msg(text, "%s", err.message);
    free(drawn);
    drawn = text;
}

/* Both consume the op. */
static void draw_op(weir_device_op *op) {
    keep_drawing(weir_op_dot(ctx, op, &err));
    weir_unref(op);
}

static void draw_frozen(weir_device_op *op) {
    WEIR_AUTO weir_graph *graph = freeze(op);
    keep_drawing(weir_graph_dot(graph, &err));
}

static void (*const draw[])(weir_device_op *) = {draw_op, draw_frozen};

static size_t occurrences(const char *part) {
    size_t count = 0;
    for (const char *at = drawn; (at = strstr(at, part)); at++) count++;
    return count;
}

#define ASSERT_TIMES(part, count) \
    ck_assert_msg(occurrences(part) == (count), "'%s' %zu times in %.1500s", part, occurrences(part), drawn)
#define ASSERT_SHOWS(part) ck_assert_msg(strstr(drawn, part), "no '%s' in %.1500s", part, drawn)

static void assert_edge(const char *ends, const char *reason) {
    ASSERT_SHOWS(ends);
    const char *line = strstr(drawn, ends);
    int length = (int)strcspn(line, "\n");
    const char *found = strstr(line, reason);
    ck_assert_msg(found && found < line + length, "no '%s' in %.*s", reason, length, line);
}

/* Replaces the drawing with Graphviz's SVG of it, which must come with no warning. False if it skips. */
static bool render(void) {
    FILE *source = tmpfile(), *svg = tmpfile();
    ck_assert(source && svg && fputs(drawn, source) >= 0 && !fseek(source, 0, SEEK_SET));
    uv_stdio_container_t files[] = {{.flags = UV_INHERIT_FD, .data.fd = fileno(source)},
                                    {.flags = UV_INHERIT_FD, .data.fd = fileno(svg)},
                                    {.flags = UV_INHERIT_FD, .data.fd = fileno(svg)}};
    uv_process_options_t options = {
        .file = "dot", .args = (char *[]){"dot", "-Tsvg", NULL}, .stdio = files, .stdio_count = 3};
    uv_process_t process;
    int refusal = uv_spawn(loop, &process, &options);
    while (uv_is_active((uv_handle_t *)&process)) uv_run(loop, UV_RUN_ONCE);
    uv_close((uv_handle_t *)&process, NULL);
    uv_run(loop, UV_RUN_NOWAIT);

    char *text = calloc(1, MIB);
    ck_assert(text && !fseek(svg, 0, SEEK_SET) && fread(text, 1, MIB - 1, svg) < MIB - 1);
    fclose(source);
    fclose(svg);
    keep_drawing(text);
    if (refusal && skip("Graphviz's dot is not on the PATH, so the drawing was checked only as text"))
        return false;
    ASSERT_SHOWS("</svg>");
    ASSERT_TIMES("Warning:", 0);
    ASSERT_TIMES("Error:", 0);
    return true;
}

START_TEST(edges_say_why_they_are_there) {
    WEIR_AUTO weir_buffer *x = new_u32(8, 0), *y = new_u32(8, 0), *z = new_u32(8, 0);
    draw[_i](WEIR_THEN(WEIR_ALL(iota(x, 0), mix(y, x), fill(x, 1), iota(x, 2)), fill(z, 3)));
    assert_edge("n0 -> n1 ", "read after write: buffer 1");
    assert_edge("n1 -> n2 ", "write after read: buffer 1");
    assert_edge("n2 -> n3 ", "write after write: buffer 1");
    assert_edge("n4 -> n5 ", "order");
}

START_TEST(steps_on_separate_bytes_have_no_edge) {
    WEIR_AUTO weir_buffer *x = new_u32(8, 0), *low = view(x, 0, 3), *high = view(x, 3, 5);
    draw_op(WEIR_ALL(fill(low, 1), add(high, 1)));
    ASSERT_TIMES(" -> ", 0);
    ASSERT_SHOWS("0:3 of u32[8]");
    ASSERT_SHOWS("3:8 of u32[8]");
    ASSERT_ALL(x, 0);
}

START_TEST(a_range_within_elements_is_drawn_in_bytes) {
    WEIR_AUTO weir_buffer *x = new_u32(8, 0), *bytes = weir_buffer_view_as(x, WEIR_U8, &err),
                          *odd = view(bytes, 1, 6);
    draw_op(weir_op_fill(odd, weir_arg_u8(1)));
    ASSERT_SHOWS("bytes 1:7 of u32[8]");
}

START_TEST(a_step_with_many_buffers_shows_the_first_and_counts_the_rest) {
    WEIR_AUTO weir_buffer *x = new_u32(8, 0);
    weir_device_op *op = add(x, 1);
    for (int i = 0; i < 19; i++) {
        WEIR_AUTO weir_buffer *table = weir_buffer_new(ctx, WEIR_U32, 8, &err);
        op = weir_op_uses(op, WEIR_USES(weir_reads(table)));
    }
    draw_op(op);
    ASSERT_TIMES("u32[8]", 16);
    ASSERT_SHOWS("and 4 more");
    render();
}

START_TEST(an_edge_gives_one_reason_for_each_buffer) {
    WEIR_AUTO weir_buffer *x = new_u32(8, 0), *y = new_u32(8, 0);
    draw_op(WEIR_ALL(mix(y, x), mix(x, y)));
    assert_edge("n0 -> n1 ", "read after write: buffer 2");
    assert_edge("n0 -> n1 ", "write after read: buffer 1");
    draw_op(WEIR_ALL(add(x, 1), add(x, 2)));
    ASSERT_TIMES(" after ", 1);
}

START_TEST(a_graph_is_drawn_as_it_is_counted) {
    WEIR_AUTO weir_graph *graph =
        freeze_with(request(64), WEIR_GRAPH_OPTIONS(.skip_passes = _i ? WEIR_PASS_ALL : 0));
    keep_drawing(weir_graph_dot(graph, &err));
    size_t nodes = weir_graph_counter(graph, WEIR_GRAPH_NODES);
    size_t edges = weir_graph_counter(graph, WEIR_GRAPH_EDGES);
    char caption[80];
    snprintf(caption, sizeof caption, "nodes: %zu, edges: %zu, arena: %zu bytes", nodes, edges,
             (size_t)weir_graph_counter(graph, WEIR_GRAPH_ARENA_BYTES));
    ASSERT_SHOWS(caption);
    ASSERT_TIMES("fillcolor", nodes);
    ASSERT_TIMES(" -> ", edges);
    ASSERT_TIMES("programmatic", weir_graph_counter(graph, WEIR_GRAPH_PROGRAMMATIC_EDGES));
    ASSERT_SHOWS("arena +0");
}

START_TEST(labels_and_names_stay_text) {
    static const char label[] = "\"</i>>]; a&b \\N\n\x01 \xFF \xEF\xBF\xBF caf\xC3\xA9 %s";
    char long_label[1000] = {0};
    memset(long_label, '<', sizeof long_label - 1);
    WEIR_AUTO weir_buffer *slot = weir_slot("<b>\xC3", WEIR_U32, 4);
    draw[_i](WEIR_ALL(weir_op_label(fill(slot, 0), label), weir_op_label(add(slot, 1), long_label),
                      weir_op_label(add(slot, 1), " ")));
    ASSERT_SHOWS("&quot;&lt;/i&gt;&gt;]; a&amp;b \\\\N\\\\n\\\\x01 \xEF\xBF\xBD \xEF\xBF\xBD caf\xC3\xA9 %s");
    ASSERT_SHOWS("&lt;&lt;...</i>");
    assert_edge("n0 -> n1 ", "slot '&lt;b&gt;\xEF\xBF\xBD'");
    if (!render()) return;
    ASSERT_SHOWS("&quot;&lt;/i&gt;&gt;]; a&amp;b \\N\\n\\x01 \xEF\xBF\xBD \xEF\xBF\xBD caf\xC3\xA9 %s");
}

static weir_device_op *nested_control_flow(void) {
    WEIR_AUTO weir_buffer *flag = new_u32(1, 0), *turns = new_u32(1, 2), *x = new_u32(8, 0);
    weir_device_op *body = WEIR_ALL(weir_op_if(turns, add(x, 1)), fill(flag, 0));
    return WEIR_ALL(fill(flag, 1), weir_op_while(flag, weir_op_label(body, "body")),
                    weir_op_repeat(turns, add(x, 2)), iota(x, 0));
}

START_TEST(control_flow_frames_its_body) {
    draw[_i](nested_control_flow());
    ASSERT_TIMES("subgraph", 3);
    const char *outer = strstr(drawn, "<b>while</b>"), *inner = strstr(drawn, "<b>if</b>");
    const char *frame_end = strstr(drawn, "\n  }\n"), *later = strstr(drawn, "<b>repeat</b>");
    ck_assert(outer && outer < inner && inner < frame_end && frame_end < later);
    ASSERT_TIMES("<b>test</b>", _i ? 3 : 0);
    ASSERT_TIMES("<b>test again</b>", _i ? 2 : 0);
    ASSERT_TIMES("<b>signal</b>", (size_t)_i);
    assert_edge("n0 -> n1 ", "read after write: buffer 1");
    ck_assert_msg(!strstr(strstr(drawn, " -> "), "\n  }\n"), "an edge in a frame would pull its ends inside");
    if (render()) ASSERT_TIMES("class=\"cluster\"", 3);
}

static weir_status never_on_host(void *data, void *const *memory, weir_error *error) {
    (void)data, (void)memory, (void)error;
    ck_abort_msg("drawing called a host function");
}

static weir_status never_on_stream(void *data, struct CUstream_st *stream, void *const *addresses,
                                   weir_error *error) {
    (void)stream;
    return never_on_host(data, addresses, error);
}

static weir_device_op *never_next(void *data, void *const *memory) {
    never_on_host(data, memory, NULL);
    return NULL;
}

static weir_device_op *every_kind_of_op(uint32_t host[8]) {
    WEIR_AUTO weir_buffer *x = new_u32(8, 0), *pinned = new_pinned_u32(8, 0), *table = new_u32(2, 0);
    WEIR_AUTO weir_event *event = weir_event_new(ctx, &err);
    WEIR_AUTO weir_promise *promise = weir_promise_new(&err);
    ASSERT_OK(weir_buffer_seal(table, &err));
    const weir_function_options *options = WEIR_FUNCTION_OPTIONS(.uses = WEIR_USES(weir_updates(pinned)));
    weir_device_op *once = weir_op_shared(weir_op_uses(add(x, 1), WEIR_USES(weir_reads(table))));
    return WEIR_ALL(after(promise, upload(x, host)), weir_ref(once), WEIR_THEN(once, weir_op_record(event)),
                    weir_op_wait_event(event), weir_op_copy_2d(pinned, 4, x, 4, 2, 2),
                    weir_op_host(never_on_host, options), weir_op_host_on_pool(never_on_host, options),
                    weir_op_and_then(weir_op_on_stream(never_on_stream, options), never_next, options),
                    weir_op_empty(), download(host, x));
}

START_TEST(every_kind_of_op_is_drawn_and_none_runs) {
    uint32_t host[8] = {7};
    draw_op(every_kind_of_op(host));
    static const char *const parts[] = {"<b>a wait</b>",   "an event record", "an event wait", "on_stream",
                                        "<b>and_then</b>", "host memory",     "32 bytes",      "2 rows in",
                                        "sealed",          "pinned"};
    for (size_t i = 0; i < LENGTH(parts); i++) ASSERT_SHOWS(parts[i]);
    ASSERT_TIMES("<b>a host function</b>", 2);
    ASSERT_TIMES("<b>copy</b>", 3);
    ASSERT_TIMES("<b>add</b>", 1);
    ck_assert_uint_eq(host[0], 7);
    render();
}

START_TEST(unbound_slots_stay_open) {
    WEIR_AUTO weir_buffer *slot = weir_slot("x", WEIR_U32, 8), *x = new_u32(8, 0);
    weir_device_op *op = weir_op_scalar_slot(add(slot, 1), "amount", "step");
    draw[_i](weir_ref(op));
    ASSERT_SHOWS("slot 'x'");
    ASSERT_SHOWS("slot 'step' is a scalar u32");
    draw[_i](WEIR_BIND(weir_ref(op), weir_bind_buffer("x", x), weir_bind_scalar("step", weir_arg_u32(2))));
    ASSERT_TIMES("slot", 0);
    ASSERT_REFUSED(op, WEIR_ERR_INVALID, "slot 'x' is not bound");
}

START_TEST(a_default_orders_an_op_as_it_would_a_run) {
    WEIR_AUTO weir_buffer *x = new_u32(8, 0), *slot = weir_slot_with_default("x", x);
    draw_op(WEIR_ALL(fill(x, 1), add(slot, 1)));
    assert_edge("n0 -> n1 ", "read after write: buffer 1");
}

START_TEST(a_replay_is_drawn_as_the_op_that_was_frozen) {
    WEIR_AUTO weir_graph *graph = freeze(request(8));
    weir_device_op *op = request(8);
    char *expected = weir_op_dot(ctx, op, &err);
    weir_unref(op);
    draw_op(weir_op_replay(graph));
    ck_assert_msg(expected && !strcmp(drawn, expected), "%.1500s", drawn);
    free(expected);

    uint32_t in[8] = {0}, out[8];
    draw_op(WEIR_ALL(replay_on_host(graph, in, out, 8), weir_op_replay(graph)));
    ASSERT_TIMES("host memory", 2);
    ASSERT_SHOWS("temp 4");
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_REPLAYS), 0);
}

START_TEST(an_empty_op_can_be_drawn) {
    draw[_i](weir_op_all(NULL, 0));
    ASSERT_SHOWS("digraph");
    render();
}

START_TEST(mistakes_are_reported) {
    WEIR_AUTO weir_context *other = open_context((weir_context_options){0});
    WEIR_AUTO weir_buffer *x = new_u32(8, 0), *temp = weir_temp(WEIR_U32, 8);
    weir_device_op *good = fill(x, 1), *wrong = weir_op_replay(NULL);
    weir_device_op *unwritten = weir_op_label(add(temp, 1), "early");
    ASSERT_NULL(weir_graph_dot(NULL, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_NULL(weir_op_dot(NULL, good, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_NULL(weir_op_dot(ctx, NULL, &err), WEIR_ERR_INVALID, "NULL");
    ASSERT_NULL(weir_op_dot(ctx, wrong, &err), WEIR_ERR_INVALID, "the graph is NULL");
    ASSERT_NULL(weir_op_dot(other, good, &err), WEIR_ERR_INVALID, "another context");
    ASSERT_NULL(weir_op_dot(ctx, unwritten, &err), WEIR_ERR_INVALID, "early");
    ck_assert_ptr_null(weir_op_dot(ctx, unwritten, NULL));
    ck_assert_ptr_null(weir_op_dot(other, good, NULL));
    weir_unref(WEIR_ALL(good, wrong, unwritten));
}

START_TEST(a_failed_allocation_gives_an_error_or_the_whole_drawing) {
    uint32_t host[8] = {0};
    weir_device_op *op = WEIR_ALL(nested_control_flow(), request(8), every_kind_of_op(host));
    WEIR_AUTO weir_graph *graph = freeze(nested_control_flow());
    keep_drawing(_i ? weir_graph_dot(graph, &err) : weir_op_dot(ctx, op, &err));
    size_t failures = 0;
    bool past_the_last = false;
    for (uint64_t nth = 1; !past_the_last; nth++) {
        weir_testing_fail_allocation(nth);
        char *text = _i ? weir_graph_dot(graph, &err) : weir_op_dot(ctx, op, &err);
        past_the_last = weir_testing_fail_allocation(0);
        if (text)
            ck_assert(!strcmp(text, drawn) && !err.status);
        else
            ASSERT_ERROR(err, WEIR_ERR_NO_MEMORY, "host memory");
        failures += !text;
        free(text);
    }
    ck_assert_uint_ge(failures, 3);
    weir_unref(op);
}

START_TEST(a_check_shows_its_label_and_its_code) {
    WEIR_AUTO weir_buffer *code = weir_temp(WEIR_U32, 1);
    draw[_i](WEIR_ALL(fill(code, 0), weir_op_label(weir_op_fail_if(code, NULL, 0), "gather")));
    ASSERT_TIMES("<b>fail_if</b>", 1);
    ASSERT_SHOWS("<i>gather</i>");
    assert_edge("n0 -> n1", "temp 1");
}
END_TEST

void add_dot_tests(Suite *suite) {
    TCase *tests = add_case(suite, "dot");
    tcase_add_checked_fixture(tests, NULL, forget_drawing);
    tcase_add_loop_test(tests, edges_say_why_they_are_there, 0, 2);
    tcase_add_test(tests, steps_on_separate_bytes_have_no_edge);
    tcase_add_test(tests, a_range_within_elements_is_drawn_in_bytes);
    tcase_add_test(tests, a_step_with_many_buffers_shows_the_first_and_counts_the_rest);
    tcase_add_test(tests, an_edge_gives_one_reason_for_each_buffer);
    tcase_add_loop_test(tests, a_graph_is_drawn_as_it_is_counted, 0, 2);
    tcase_add_loop_test(tests, labels_and_names_stay_text, 0, 2);
    tcase_add_loop_test(tests, control_flow_frames_its_body, 0, 2);
    tcase_add_test(tests, every_kind_of_op_is_drawn_and_none_runs);
    tcase_add_loop_test(tests, unbound_slots_stay_open, 0, 2);
    tcase_add_test(tests, a_default_orders_an_op_as_it_would_a_run);
    tcase_add_test(tests, a_replay_is_drawn_as_the_op_that_was_frozen);
    tcase_add_loop_test(tests, an_empty_op_can_be_drawn, 0, 2);
    tcase_add_loop_test(tests, a_check_shows_its_label_and_its_code, 0, 2);
    tcase_add_test(tests, mistakes_are_reported);
    tcase_add_loop_test(tests, a_failed_allocation_gives_an_error_or_the_whole_drawing, 0, 2);
}
