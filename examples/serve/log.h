/* Lines on stderr. Control characters become spaces, so a line stays one line. Any thread. */
#pragma once

/* It blocks for as long as stderr is full. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For the main loop, which must go on: it drops the line if stderr stays full for a moment. */
void log_line_or_drop(const char *format, ...) __attribute__((format(printf, 1, 2)));
