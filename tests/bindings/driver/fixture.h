/* What the suites of the driver table share. Whatever a helper here makes is released after the test. */
#pragma once

#include "bindings/driver/driver.h"

#include <check.h>

#define EXPECT(error, call) ck_assert_uint_eq(call, CU__ERROR_##error)
#define OK(call) ck_assert_uint_eq(call, CU__SUCCESS)

enum { WORD = sizeof(uint32_t) };

extern const weir__driver *cu;
extern cu_context context; /* That of the chosen device, and current. */
extern cu_stream stream, other_stream;

cu_address device_words(size_t count);
uint32_t *pinned_words(size_t count); /* Zeroed. */
cu_stream new_stream(int priority);
cu_event new_event(unsigned flags);
cu_graph new_graph(void);
cu_exec instantiate(cu_graph graph);

cu_address address_of(const void *memory);
cu_copy_3d copy_of(cu_address to, cu_address from, size_t bytes);
cu_node_params copy_node(cu_address to, cu_address from, size_t bytes);
cu_node_params fill_node(cu_address to, uint32_t value, size_t words);
cu_node_params empty_node(void);
cu_node_params child_node(cu_graph child);

/* Adds a node that depends on `after`, or on nothing if that is NULL. */
cu_node add_node(cu_graph graph, cu_node after, cu_node_params params);
void launch_and_wait(cu_exec exec);

/* Polls until the device has written the value. Check's timeout ends a wait that never would. */
void await_flag(const uint32_t *flag, uint32_t value);

/* Makes a case that has the fixture. */
TCase *add_case(Suite *suite, const char *name);

/* For either provider. */
void add_memory_tests(Suite *suite);
void add_stream_tests(Suite *suite);
void add_graph_tests(Suite *suite);
void add_capture_tests(Suite *suite);
void add_inspection_tests(Suite *suite);

/* For the CPU device. */
void add_kernel_tests(Suite *suite);
void add_control_tests(Suite *suite);
void add_process_tests(Suite *suite);
void add_rules_tests(Suite *suite);
