#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Starts a joinable thread that takes no signals, so that they go to the program's own threads. */
bool weir__thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
