/* Deadlines are milliseconds on the monotonic clock, which all processes of one boot share. */
#pragma once

#include <stdint.h>

int64_t clock_now_ms(void);
void clock_sleep_ms(int64_t duration_ms);
int64_t clock_now_ns(void);

/* The local date, as YYYYMMDD. */
int clock_today(void);
