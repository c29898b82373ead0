/* Prints the rate of this machine's time-stamp counter, which emulated guests share.
 * Left to measure it on a busy host, one guest in ten gets a clock that runs several times
 * too fast, and Slurm's credentials then expire on arrival. */
#include <stdio.h>
#include <time.h>
#include <x86intrin.h>

struct sample {
	double ticks, time_ms;
};

/* The quickest of many readings is one that was not interrupted. */
static struct sample take_sample(void)
{
	unsigned long long shortest = -1ULL;
	struct sample best = {0, 0};

	for (int i = 0; i < 100; i++) {
		struct timespec now;
		unsigned long long before = __rdtsc();

		clock_gettime(CLOCK_MONOTONIC, &now);

		unsigned long long taken = __rdtsc() - before;

		if (taken < shortest) {
			shortest = taken;
			best = (struct sample){(double)before,
					       (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6};
		}
	}
	return best;
}

int main(void)
{
	struct sample start = take_sample();

	nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);

	struct sample end = take_sample();

	printf("%.0f\n", (end.ticks - start.ticks) / (end.time_ms - start.time_ms));
	return 0;
}
