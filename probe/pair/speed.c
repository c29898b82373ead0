/* Latency and bandwidth of an endpoint's outbound direction. Coarse by design: it tells half rate from full. */
#include <sys/param.h>

#include "probe/pair/endpoint.h"
#include "util/clock.h"

enum { PINGS = 8, LEAST_WINDOWS = 3, MOST_WINDOWS = 10 };
enum { LEAST_CHUNK_BYTES = 16384, MOST_CHUNK_BYTES = 1 << 20, LEAST_CHUNKS = 4 };

/* A window is as many bytes as take this long, but no more than a fast link needs for a few milliseconds. */
#define WINDOW_NS 40e6
#define MOST_WINDOW_BYTES 256e6

/* The same for a burst. Its first window is all that a slow link has to carry at a time. */
enum { LEAST_BURST_WINDOWS = 2, BURST_WINDOWS = 3, LEAST_BURST_BYTES = 32768 };
#define BURST_WINDOW_NS 250e3
#define MOST_BURST_BYTES 16e6
#define CRAWLING_BURST_NS 200e6
#define ALIKE_FACTOR 1.5

/* Half the quickest round trip of a small WRITE. */
static const char *measure_latency(struct endpoint *endpoint, int pings, struct direction *direction)
{
	int64_t best_ns = INT32_MAX;

	for (int i = 0; i < pings; i++) {
		int64_t started_ns = clock_now_ns();
		const char *problem =
			endpoint_write(endpoint, endpoint->timed_offset, 8, 1, endpoint->plan->timeout_ms);
		int64_t half_ns = (clock_now_ns() - started_ns) / 2;

		if (problem)
			return problem;
		best_ns = MIN(best_ns, half_ns);
	}
	direction->latency_ns = (int32_t)best_ns;
	return NULL;
}

/* From the first post to the last completion, so that no window can seem faster than the link. */
static const char *time_window(struct endpoint *endpoint, size_t chunk, size_t count, double *best_kbps)
{
	int64_t started_ns = clock_now_ns();
	const char *problem =
		endpoint_write(endpoint, endpoint->timed_offset, chunk, count, 3 * endpoint->plan->timeout_ms);
	double kbps = 8e6 * (double)(chunk * count) / (double)(clock_now_ns() - started_ns + 1);

	*best_kbps = MAX(*best_kbps, kbps);
	return problem;
}

const char *speed_measure(struct endpoint *endpoint, double ns_per_byte, struct direction *direction)
{
	const char *problem = measure_latency(endpoint, PINGS, direction);
	double best_kbps = 0;

	for (int window = 0;
	     window < (best_kbps < endpoint->plan->wanted_kbps ? MOST_WINDOWS : LEAST_WINDOWS) && !problem;
	     window++) {
		size_t total = (size_t)MIN(WINDOW_NS / MAX(ns_per_byte, 1e-3), MOST_WINDOW_BYTES);
		size_t chunk = MIN(MAX(total / ENDPOINT_DEPTH, LEAST_CHUNK_BYTES),
				   MIN(endpoint->source_bytes, MOST_CHUNK_BYTES));

		problem = time_window(endpoint, chunk, MAX(total / chunk, LEAST_CHUNKS), &best_kbps);
		ns_per_byte = 8e6 / best_kbps;
	}
	if (!problem)
		direction->kbps = (int32_t)MIN(best_kbps, INT32_MAX);
	return problem;
}

/* Only the best window counts, so the process may lose its core in any other. Two that agree are enough. */
const char *speed_measure_briefly(struct endpoint *endpoint, struct direction *direction)
{
	const struct rail_test_plan *plan = endpoint->plan;
	const char *problem = measure_latency(endpoint, plan->has_latency_rule ? PINGS : 1, direction);
	int64_t started_ns = clock_now_ns();
	double best_kbps = 0;

	for (int window = 1; !problem; window++) {
		size_t total =
			(size_t)MAX(MIN(BURST_WINDOW_NS * best_kbps / 8e6, MOST_BURST_BYTES), LEAST_BURST_BYTES);
		size_t chunk = MIN(total, BURST_CHUNK_BYTES);
		double kbps = 0;

		problem = time_window(endpoint, chunk, total / chunk, &kbps);

		bool agrees = MAX(kbps, best_kbps) < ALIKE_FACTOR * MIN(kbps, best_kbps);

		best_kbps = MAX(best_kbps, kbps);
		if (window >= LEAST_BURST_WINDOWS && (double)(clock_now_ns() - started_ns) > CRAWLING_BURST_NS)
			break;
		if (best_kbps < plan->wanted_kbps ? window == MOST_WINDOWS : agrees || window >= BURST_WINDOWS)
			break;
	}
	if (!problem)
		direction->kbps = (int32_t)MIN(best_kbps, INT32_MAX);
	return problem;
}
