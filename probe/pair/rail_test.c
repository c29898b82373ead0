#include "probe/pair/rail_test.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "probe/pair/endpoint.h"
#include "probe/pair/partner.h"
#include "probe/pattern.h"
#include "util/clock.h"

enum { MOST_STEPS = 24, ALIGNMENT = 64, PATTERN_SEED = 0x5eed, TIMED_FROM_BYTES = 65536, SLACK_FACTOR = 8 };

/* Each size has a place of its own in the target, so that all can be verified at the end. */
struct sizes {
	size_t bytes[MOST_STEPS], offset[MOST_STEPS + 1];
	int count;
};

static void add_step(struct sizes *sizes, size_t bytes)
{
	sizes->bytes[sizes->count] = bytes;
	sizes->offset[sizes->count + 1] = sizes->offset[sizes->count] + roundup(bytes, (size_t)ALIGNMENT);
	sizes->count++;
}

/* One byte; a full packet and one byte more for each MTU; then fourfold steps. */
static struct sizes plan_sizes(size_t largest)
{
	struct sizes sizes = {0};

	add_step(&sizes, 1);
	for (size_t mtu = 256; mtu <= 4096; mtu *= 2) {
		add_step(&sizes, mtu);
		add_step(&sizes, mtu + 1);
	}
	for (size_t bytes = 16384; bytes < largest; bytes *= 4)
		add_step(&sizes, bytes);
	add_step(&sizes, MAX(largest, 16384));
	return sizes;
}

/* What the ends tell each other after connecting, after writing, and after verifying. */
struct progress {
	int32_t steps; /* that completed */
	bool has_failed;
};

static bool swap_progress(int line, struct progress own, struct progress *other)
{
	static const struct field fields[] = {
		WIRE_NUMBER(struct progress, steps, 0, MOST_STEPS),
		WIRE_FLAG(struct progress, has_failed),
		{0},
	};

	return partner_swap_fields(line, fields, &own, other);
}

/* A slow link is given time in proportion, and spared the sizes that would use up the deadline. */
static struct progress write_all_sizes(struct endpoint *endpoint, const struct sizes *sizes,
				       struct direction *direction, double *ns_per_byte)
{
	struct progress done = {0};

	for (; done.steps < sizes->count; done.steps++) {
		size_t bytes = sizes->bytes[done.steps];
		int64_t expected_ms = (int64_t)(*ns_per_byte * (double)bytes / 1e6), started_ns = clock_now_ns();

		if (bytes > TIMED_FROM_BYTES && expected_ms > 2 * endpoint->plan->timeout_ms)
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
	}
	return done;
}

/* Both ends hold the same pattern. Returns how many of the partner's steps arrived intact. */
static int32_t count_intact(const struct endpoint *endpoint, const struct sizes *sizes, int32_t steps)
{
	int32_t intact = 0;

	while (intact < MIN(steps, sizes->count) &&
	       memcmp(endpoint->target + sizes->offset[intact], endpoint->source, sizes->bytes[intact]) == 0)
		intact++;
	return intact;
}

static bool allocate(struct endpoint *endpoint, const struct sizes *sizes, struct error *error)
{
	endpoint->source_bytes = roundup(sizes->bytes[sizes->count - 1], (size_t)ALIGNMENT);
	endpoint->target_bytes = sizes->offset[sizes->count];
	endpoint->source = mmap(NULL, endpoint->source_bytes + endpoint->target_bytes, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (endpoint->source == MAP_FAILED)
		return error_set(error, "mmap: %s", strerror(errno));
	endpoint->target = endpoint->source + endpoint->source_bytes;
	pattern_fill(endpoint->source, endpoint->source_bytes, PATTERN_SEED);
	return true;
}

/* Whether both ends are connected, with the direction's outcome set if not. */
static bool connect_both(struct endpoint *endpoint, const struct sizes *sizes, struct direction *direction)
{
	struct error error = {""};
	enum probe_outcome own = PROBE_INCONCLUSIVE;
	struct progress other;

	if (allocate(endpoint, sizes, &error))
		own = (endpoint->plan->port->device.is_iwarp ? endpoint_connect_through_cm
							     : endpoint_connect_directly)(endpoint, &error);
	TEXT_COPY(direction->detail, error.text);
	if (own == PROBE_INCONCLUSIVE ||
	    !swap_progress(endpoint->plan->line, (struct progress){.has_failed = own == PROBE_FAILED}, &other))
		return false;
	if (own == PROBE_FAILED || other.has_failed) {
		direction->outcome = PROBE_FAILED;
		if (own != PROBE_FAILED)
			TEXT_COPY(direction->detail, "the other end found no way back");
	}
	return own == PROBE_PASSED && !other.has_failed;
}

/* The leader, then the other, each sending a byte when it is done. A last one shows that the leader is still there.
 */
static void measure_one_at_a_time(struct endpoint *endpoint, double ns_per_byte, struct direction *direction)
{
	const struct rail_test_plan *plan = endpoint->plan;
	char echo[sizeof(PARTNER_QUIET)];

	/* The rails of a node may share a PCIe link. */
	if (plan->leads && partner_send(plan->line, PARTNER_QUIET, sizeof(echo)))
		partner_receive(plan->line, echo, sizeof(echo));

	bool is_there = plan->leads || partner_receive(plan->line, echo, 1);
	const char *problem = is_there ? speed_measure(endpoint, ns_per_byte, direction) : NULL;

	if (!is_there || !partner_send(plan->line, "", 1) || !partner_receive(plan->line, echo, 1) ||
	    (plan->leads && !partner_send(plan->line, "", 1))) {
		*direction = (struct direction){.kbps = NOT_KNOWN, .latency_ns = NOT_KNOWN};
	} else if (problem) {
		direction->outcome = PROBE_FAILED;
		TEXT_FORMAT(direction->detail, "a stream of WRITEs: %s", problem);
	}
}

struct direction rail_test_run(const struct rail_test_plan *plan)
{
	struct endpoint endpoint = {.plan = plan};
	struct direction direction = {.outcome = PROBE_NOT_RUN, .kbps = NOT_KNOWN, .latency_ns = NOT_KNOWN};
	struct sizes sizes = plan_sizes(plan->largest_bytes);
	double ns_per_byte = 0;

	if (!connect_both(&endpoint, &sizes, &direction))
		return direction;

	struct progress own = write_all_sizes(&endpoint, &sizes, &direction, &ns_per_byte), other;

	if (!swap_progress(plan->line, own, &other))
		return direction;

	struct progress received = {.steps = count_intact(&endpoint, &sizes, other.steps)}, delivered;

	if (!swap_progress(plan->line, received, &delivered) || delivered.steps > own.steps)
		return direction;
	direction.good_bytes = delivered.steps ? (int32_t)sizes.bytes[delivered.steps - 1] : 0;
	direction.outcome = own.has_failed || delivered.steps < own.steps ? PROBE_FAILED : PROBE_PASSED;
	if (delivered.steps < own.steps)
		TEXT_FORMAT(direction.detail, "WRITE of %zu bytes: wrong data", sizes.bytes[delivered.steps]);
	if (direction.outcome == PROBE_PASSED && !other.has_failed && received.steps == other.steps)
		measure_one_at_a_time(&endpoint, ns_per_byte, &direction);
	return direction;
}
