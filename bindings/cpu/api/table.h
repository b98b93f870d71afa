/* The CPU provider: the driver table, implemented on host threads. */
#pragma once

#include "bindings/driver/driver.h"

/* The table lasts as long as the process. Any thread; never fails. */
const weir__driver *weir__cpu_driver(void);
