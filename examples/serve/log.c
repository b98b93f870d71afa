#include "log.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_WAIT_MS = 100 };

/* One write of at most PIPE_BUF keeps threads' lines apart, and takes no lock that a blocked thread holds. */
__attribute__((format(printf, 1, 0))) static void write_line(const char *format, va_list arguments) {
    char line[PIPE_BUF] = "weir-serve: ";
    size_t length = strlen(line);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    for (; line[length]; length++)
        if (iscntrl((unsigned char)line[length])) line[length] = ' ';
    line[length++] = '\n';
    while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR) continue;
}

void log_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
}

void log_line_or_drop(const char *format, ...) {
    if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, MAX_WAIT_MS) == 0) return;
    va_list arguments;
    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
}
