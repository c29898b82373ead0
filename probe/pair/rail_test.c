#include "probe/pair/rail_test.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "probe/pair/endpoint.h"
#include "probe/pair/partner.h"
#include "probe/pair/speed.h"
#include "probe/pattern.h"
#include "util/clock.h"

enum { MOST_STEPS = 24, ALIGNMENT = 64, PATTERN_SEED = 0x5eed, TIMED_FROM_BYTES = 65536, SLACK_FACTOR = 8 };

/* Each size has a place of its own in the target, so that all can be verified at the end. */
struct ladder {
	size_t bytes[MOST_STEPS], offset[MOST_STEPS + 1];
	int count;
};

static void add_step(struct ladder *ladder, size_t bytes)
{
	ladder->bytes[ladder->count] = bytes;
	ladder->offset[ladder->count + 1] = ladder->offset[ladder->count] + roundup(bytes, (size_t)ALIGNMENT);
	ladder->count++;
}

/* One byte; a full packet and one byte more for each MTU; then fourfold steps. */
static struct ladder plan_ladder(size_t largest)
{
	struct ladder ladder = {0};

	add_step(&ladder, 1);
	for (size_t mtu = 256; mtu <= 4096; mtu *= 2) {
		add_step(&ladder, mtu);
		add_step(&ladder, mtu + 1);
	}
	for (size_t bytes = 16384; bytes < largest; bytes *= 4)
		add_step(&ladder, bytes);
	add_step(&ladder, MAX(largest, 16384));
	return ladder;
}

struct climb {
	int32_t steps; /* that completed */
	int32_t has_failed;
};

/* A slow link is given time in proportion, and spared the sizes that would use up the deadline. */
static struct climb climb(struct endpoint *endpoint, const struct ladder *ladder, struct direction *direction,
			  double *ns_per_byte)
{
	struct climb done = {0};

	for (; done.steps < ladder->count; done.steps++) {
		size_t bytes = ladder->bytes[done.steps];
		int64_t expected_ms = (int64_t)(*ns_per_byte * (double)bytes / 1e6), started_ns = clock_now_ns();

		if (bytes > TIMED_FROM_BYTES && expected_ms > 2 * endpoint->timeout_ms)
			break;

		const char *problem = endpoint_write(
			endpoint, ladder->offset[done.steps], bytes, 1,
			endpoint->timeout_ms + SLACK_FACTOR * MIN(expected_ms, endpoint->timeout_ms / 2));

		if (problem) {
			TEXT_FORMAT(direction->detail, "WRITE of %zu bytes: %s", bytes, problem);
			done.has_failed = true;
			break;
		}
		if (bytes > 4096)
			*ns_per_byte = (double)(clock_now_ns() - started_ns) / (double)bytes;
	}
	return done;
}

/* Both ends hold the same pattern. Returns how many of the partner's steps arrived intact. */
static int32_t count_intact(const struct endpoint *endpoint, const struct ladder *ladder, int32_t steps)
{
	int32_t intact = 0;

	while (intact < MIN(steps, ladder->count) &&
	       memcmp(endpoint->target + ladder->offset[intact], endpoint->source, ladder->bytes[intact]) == 0)
		intact++;
	return intact;
}

static bool allocate(struct endpoint *endpoint, const struct ladder *ladder, struct error *error)
{
	endpoint->source_bytes = roundup(ladder->bytes[ladder->count - 1], (size_t)ALIGNMENT);
	endpoint->target_bytes = ladder->offset[ladder->count];
	endpoint->source = mmap(NULL, endpoint->source_bytes + endpoint->target_bytes, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (endpoint->source == MAP_FAILED)
		return error_set(error, "mmap: %s", strerror(errno));
	endpoint->target = endpoint->source + endpoint->source_bytes;
	pattern_fill(endpoint->source, endpoint->source_bytes, PATTERN_SEED);
	return true;
}

/* Whether both ends are connected, with the leg's outcome set if not. */
static bool connect_both(struct endpoint *endpoint, const struct ladder *ladder, struct direction *direction)
{
	struct error error = {""};
	int32_t own = PROBE_INCONCLUSIVE, other = PROBE_INCONCLUSIVE;

	if (allocate(endpoint, ladder, &error))
		own = (int32_t)(endpoint->port->device.is_iwarp ? endpoint_connect_through_cm
								: endpoint_connect_directly)(endpoint, &error);
	TEXT_COPY(direction->detail, error.text);
	if (own == PROBE_INCONCLUSIVE || !partner_swap(endpoint->line, &own, &other, sizeof(own)))
		return false;
	if (own == PROBE_FAILED || other == PROBE_FAILED) {
		direction->outcome = PROBE_FAILED;
		if (own != PROBE_FAILED)
			TEXT_COPY(direction->detail, "the other end found no way back");
	}
	return own == PROBE_PASSED && other == PROBE_PASSED;
}

static bool tell_done(const struct endpoint *endpoint)
{
	return partner_tell(endpoint->line, "", 1);
}

static bool await_done(const struct endpoint *endpoint)
{
	char token;

	return partner_hear(endpoint->line, &token, 1) == 1;
}

/* The leader, then the other; a last word shows that the leader was still there. */
static void measure_in_turn(const struct rail_test_plan *plan, struct endpoint *endpoint, double ns_per_byte,
			    struct direction *direction)
{
	if (plan->leads)
		plan->await_quiet(plan->line);

	bool is_there = plan->leads || await_done(endpoint);
	const char *problem = is_there ? speed_measure(endpoint, ns_per_byte, plan->wanted_kbps, direction) : NULL;

	if (!is_there || !tell_done(endpoint) || !await_done(endpoint) || (plan->leads && !tell_done(endpoint))) {
		*direction = (struct direction){.kbps = NOT_KNOWN, .latency_ns = NOT_KNOWN};
	} else if (problem) {
		direction->outcome = PROBE_FAILED;
		TEXT_FORMAT(direction->detail, "a stream of WRITEs: %s", problem);
	}
}

struct direction rail_test_run(const struct rail_test_plan *plan)
{
	struct endpoint endpoint = {.port = plan->port,
				    .line = plan->line,
				    .mtu_bytes = plan->mtu_bytes,
				    .service_level = plan->service_level,
				    .traffic_class = plan->traffic_class,
				    .timeout_ms = plan->timeout_ms};
	struct direction direction = {.outcome = PROBE_NOT_RUN, .kbps = NOT_KNOWN, .latency_ns = NOT_KNOWN};
	struct ladder ladder = plan_ladder(plan->largest_bytes);
	double ns_per_byte = 0;

	if (!connect_both(&endpoint, &ladder, &direction))
		return direction;

	struct climb own = climb(&endpoint, &ladder, &direction, &ns_per_byte), other;

	if (!partner_swap(plan->line, &own, &other, sizeof(own)))
		return direction;

	int32_t received = count_intact(&endpoint, &ladder, other.steps), delivered;

	if (!partner_swap(plan->line, &received, &delivered, sizeof(received)) || delivered < 0 ||
	    delivered > own.steps)
		return direction;
	direction.good_bytes = delivered ? (int32_t)ladder.bytes[delivered - 1] : 0;
	direction.outcome = own.has_failed || delivered < own.steps ? PROBE_FAILED : PROBE_PASSED;
	if (delivered < own.steps)
		TEXT_FORMAT(direction.detail, "WRITE of %zu bytes: wrong data", ladder.bytes[delivered]);
	if (direction.outcome == PROBE_PASSED && !other.has_failed && received == other.steps)
		measure_in_turn(plan, &endpoint, ns_per_byte, &direction);
	return direction;
}
