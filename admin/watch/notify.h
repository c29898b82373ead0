/*
 * Tells the site's `notify` program of an incident. Each message has a process of its own, which outlives us and
 * which nobody waits for. It gives the program a deadline, tries again if that fails, and logs to syslog.
 */
#pragma once

#include <stdbool.h>

enum { NOTIFY_MOST_AT_ONCE = 64 };

/*
 * `program` is policy->notify, and with NULL there is nothing to do. `json` is one object, without a newline.
 * Returns at once. False if too many messages are under way, or no process could be made: send it in a later round.
 */
bool notify_send(const char *const *program, const char *json);

/* Waits for those that are still being sent, for five minutes at most. */
void notify_finish(void);
