/* Copies what the program says to slurmd's log, a whole line at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False if the program has not closed its output by the deadline. */
bool output_relay(int fd, int64_t deadline_ms);

/* Whether there is something to read by the deadline, or the end. */
bool output_await(int fd, int64_t deadline_ms);
