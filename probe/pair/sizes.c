#include "probe/pair/sizes.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "probe/pattern.h"
#include "util/clock.h"

enum { ALIGNMENT = 64, PATTERN_SEED = 0x5eed, TIMED_FROM_BYTES = 65536, SLACK_FACTOR = 8 };
enum { LEAST_MTU_BYTES = 256, MOST_MTU_BYTES = 4096, LANDING_MS = 20 };

/* Long enough for a lost packet to be sent again, and for a link on which 4 KiB take 32 times as long as a byte. */
enum { PATIENCE_MS = 600, PATIENCE_ROUND_TRIPS = 32 };

/* Soft-RoCE acknowledges only every 64 packets. If those far outlast the QP's timeout, it never gets on. */
enum { SELDOM_ACK_BYTES = 64 * MOST_MTU_BYTES, LONGEST_ACK_MS = 400 };

static void add_step(struct sizes *sizes, size_t bytes)
{
	sizes->bytes[sizes->count] = bytes;
	sizes->offset[sizes->count + 1] = sizes->offset[sizes->count] + roundup(bytes, (size_t)ALIGNMENT);
	sizes->count++;
}

/* One byte; a full packet and one byte more for each MTU; then fourfold steps. */
static struct sizes plan_all(size_t largest)
{
	struct sizes sizes = {0};

	add_step(&sizes, 1);
	for (size_t mtu = LEAST_MTU_BYTES; mtu <= MOST_MTU_BYTES; mtu *= 2) {
		add_step(&sizes, mtu);
		add_step(&sizes, mtu + 1);
	}
	for (size_t bytes = 16384; bytes < largest; bytes *= 4)
		add_step(&sizes, bytes);
	add_step(&sizes, MAX(largest, 16384));
	return sizes;
}

/* The last one shows a fault. Those before it show which lower MTU would get through. */
static struct sizes plan_brief(size_t path_mtu)
{
	struct sizes sizes = {0};

	add_step(&sizes, 1);
	for (size_t mtu = LEAST_MTU_BYTES; mtu <= path_mtu; mtu *= 2)
		add_step(&sizes, mtu);
	add_step(&sizes, path_mtu + 1);
	return sizes;
}

struct sizes sizes_plan(const struct rail_test_plan *plan)
{
	if (!plan->is_brief)
		return plan_all(plan->largest_bytes);
	return plan_brief(plan->mtu_bytes == NOT_KNOWN ? MOST_MTU_BYTES : (size_t)plan->mtu_bytes);
}

bool sizes_allocate(const struct sizes *sizes, struct endpoint *endpoint, struct error *error)
{
	endpoint->source_bytes = roundup(sizes->bytes[sizes->count - 1], (size_t)ALIGNMENT);
	endpoint->target_bytes = sizes->offset[sizes->count];
	/* A burst may come before the sizes are verified, so it has a place behind them. */
	if (endpoint->plan->is_brief) {
		endpoint->source_bytes = BURST_CHUNK_BYTES;
		endpoint->timed_offset = endpoint->target_bytes;
		endpoint->target_bytes += BURST_CHUNK_BYTES;
	}
	endpoint->source = mmap(NULL, endpoint->source_bytes + endpoint->target_bytes, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (endpoint->source == MAP_FAILED)
		return error_set(error, "mmap: %s", strerror(errno));
	endpoint->target = endpoint->source + endpoint->source_bytes;
	pattern_fill(endpoint->source, endpoint->source_bytes, PATTERN_SEED);
	return true;
}

/* A slow link is given time in proportion, and spared the sizes that would use up the deadline. */
struct progress sizes_write_in_turn(const struct sizes *sizes, struct endpoint *endpoint,
				    struct direction *direction, double *ns_per_byte)
{
	struct progress done = {0};
	double best_ns_per_byte = 0;

	for (; done.steps < sizes->count; done.steps++) {
		size_t bytes = sizes->bytes[done.steps];
		int64_t expected_ms = (int64_t)(*ns_per_byte * (double)bytes / 1e6), started_ns = clock_now_ns();

		if (bytes > TIMED_FROM_BYTES && expected_ms > 2 * endpoint->plan->timeout_ms)
			break;
		if (bytes >= TIMED_FROM_BYTES &&
		    best_ns_per_byte * (double)MIN(bytes, SELDOM_ACK_BYTES) > LONGEST_ACK_MS * 1e6)
			break;

		const char *problem =
			endpoint_write(endpoint, sizes->offset[done.steps], bytes, 1,
				       endpoint->plan->timeout_ms +
					       SLACK_FACTOR * MIN(expected_ms, endpoint->plan->timeout_ms / 2));

		if (problem) {
			TEXT_FORMAT(direction->detail, "WRITE of %zu bytes: %s", bytes, problem);
			done.has_failed = true;
			break;
		}
		if (bytes > 4096)
			*ns_per_byte = (double)(clock_now_ns() - started_ns) / (double)bytes;
		if (best_ns_per_byte <= 0 || *ns_per_byte < best_ns_per_byte)
			best_ns_per_byte = *ns_per_byte;
	}
	return done;
}

/* A path that has just carried a smaller packet, or whose like rails have, needs no full timeout. */
struct progress sizes_write_at_once(const struct sizes *sizes, struct endpoint *endpoint,
				    struct direction *direction)
{
	const struct rail_test_plan *plan = endpoint->plan;
	int64_t started_ms = clock_now_ms(), allowed_ms = plan->is_across ? PATIENCE_MS : plan->timeout_ms;
	struct progress done = {0};
	int posted = 0;

	while (posted < sizes->count && endpoint_post(endpoint, sizes->offset[posted], sizes->bytes[posted]))
		posted++;
	for (; done.steps < sizes->count; done.steps++) {
		const char *problem = done.steps < posted
					      ? endpoint_await(endpoint, MIN(allowed_ms, plan->timeout_ms))
					      : "ibv_post_send failed";

		if (problem) {
			TEXT_FORMAT(direction->detail, "WRITE of %zu bytes: %s", sizes->bytes[done.steps], problem);
			done.has_failed = true;
			break;
		}
		if (done.steps == 0)
			allowed_ms = PATIENCE_MS + PATIENCE_ROUND_TRIPS * (clock_now_ms() - started_ms);
	}
	return done;
}

/*
 * Both ends hold the same pattern. The partner's word comes over TCP, which nothing orders behind the adapter's
 * writes to our memory, so a difference counts only if it lasts.
 */
int32_t sizes_count_intact(const struct sizes *sizes, const struct endpoint *endpoint, int32_t steps)
{
	int32_t intact = 0;

	while (intact < MIN(steps, sizes->count) &&
	       pattern_await(endpoint->source, endpoint->target + sizes->offset[intact], sizes->bytes[intact],
			     LANDING_MS) == sizes->bytes[intact])
		intact++;
	return intact;
}
