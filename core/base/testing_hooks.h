/* Whether a test is steering single steps or counting calls through <weir/testing.h>. Work that would hide
 * steps or add calls is then left out. Any thread. */
#pragma once

#include <stdbool.h>

void weir__set_testing_hooks_in_use(bool in_use);
bool weir__testing_hooks_are_in_use(void);
