/* The program's text, made fit for a file that must be UTF-8. */
#pragma once

#include <stddef.h>

/* Copies as many whole characters as fit in `size`, which is at least 4, with U+FFFD for each byte that is
 * not UTF-8, and "..." at the end if some were left out. NULL counts as empty. */
void weir__copy_text(char *to, size_t size, const char *from);
