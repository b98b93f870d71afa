/* weir's version. The API only grows, so a program works with its own version and with every later one. */
#pragma once

#include <weir/base.h>

/* Of these headers. The build takes its version from here. */
#define WEIR_VERSION_MAJOR 0
#define WEIR_VERSION_MINOR 2
#define WEIR_VERSION_PATCH 0

WEIR_BEGIN_DECLS

/* Of the library that the program runs with, as "MAJOR.MINOR.PATCH". Static text; any thread. */
WEIR_API const char *weir_version(void);

WEIR_END_DECLS
