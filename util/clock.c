#include "util/clock.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

int64_t clock_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t clock_now_ms(void)
{
	return clock_now_ns() / 1000000;
}

int clock_today(void)
{
	time_t now = time(NULL);
	struct tm date = {0};

	localtime_r(&now, &date);
	return (date.tm_year + 1900) * 10000 + (date.tm_mon + 1) * 100 + date.tm_mday;
}

void clock_sleep_ms(int64_t duration_ms)
{
	struct timespec left = {.tv_sec = duration_ms / 1000, .tv_nsec = duration_ms % 1000 * 1000000};

	TEMP_FAILURE_RETRY(nanosleep(&left, &left));
}
