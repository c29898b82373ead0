#include "probe/pair/rail_test.h"

#include "probe/pair/partner.h"
#include "probe/pair/sizes.h"

static const struct direction no_answer = {.outcome = PROBE_NOT_RUN, .kbps = NOT_KNOWN, .latency_ns = NOT_KNOWN};

/* The ends tell each other after connecting, after writing, and after verifying. */
static const struct field progress_fields[] = {
	WIRE_NUMBER(struct progress, steps, 0, MOST_STEPS),
	WIRE_FLAG(struct progress, has_failed),
	{0},
};

static bool swap_progress(int line, struct progress own, struct progress *other)
{
	return partner_swap_fields(line, progress_fields, &own, other);
}

/* Whether both ends are connected, with the direction's outcome set if not. */
static bool connect_both(struct endpoint *endpoint, const struct sizes *sizes, struct direction *direction)
{
	struct error error = {""};
	enum probe_outcome own = PROBE_INCONCLUSIVE;
	struct progress other;

	if (sizes_allocate(sizes, endpoint, &error))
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

static void judge_sizes(const struct sizes *sizes, struct progress written, struct progress delivered,
			struct direction *direction)
{
	direction->good_bytes = delivered.steps ? (int32_t)sizes->bytes[delivered.steps - 1] : 0;
	direction->outcome = written.has_failed || delivered.steps < written.steps ? PROBE_FAILED : PROBE_PASSED;
	if (delivered.steps < written.steps)
		TEXT_FORMAT(direction->detail, "WRITE of %zu bytes: wrong data", sizes->bytes[delivered.steps]);
}

static void judge_stream(const char *problem, struct direction *direction)
{
	if (!problem || direction->outcome != PROBE_PASSED)
		return;
	direction->outcome = PROBE_FAILED;
	TEXT_FORMAT(direction->detail, "a stream of WRITEs: %s", problem);
}

/* The rails of a node may share a PCIe link. */
static void await_quiet(int line)
{
	char echo[sizeof(PARTNER_QUIET)];

	if (partner_send(line, PARTNER_QUIET, sizeof(echo)))
		partner_receive(line, echo, sizeof(echo));
}

/* The leader, then the other, each sending a byte when it is done. A last one shows that the leader is still there.
 */
static void measure_one_at_a_time(struct endpoint *endpoint, double ns_per_byte, struct direction *direction)
{
	const struct rail_test_plan *plan = endpoint->plan;
	char byte;

	if (plan->leads)
		await_quiet(plan->line);

	bool is_there = plan->leads || partner_receive(plan->line, &byte, 1);
	const char *problem = is_there ? speed_measure(endpoint, ns_per_byte, direction) : NULL;

	if (!is_there || !partner_send(plan->line, "", 1) || !partner_receive(plan->line, &byte, 1) ||
	    (plan->leads && !partner_send(plan->line, "", 1)))
		*direction = no_answer;
	judge_stream(problem, direction);
}

static struct direction run_thoroughly(struct endpoint *endpoint, const struct sizes *sizes)
{
	int line = endpoint->plan->line;
	struct direction direction = no_answer;
	double ns_per_byte = 0;
	struct progress own = sizes_write_in_turn(sizes, endpoint, &direction, &ns_per_byte), other;

	if (!swap_progress(line, own, &other))
		return direction;

	struct progress received = {.steps = sizes_count_intact(sizes, endpoint, other.steps)}, delivered;

	if (!swap_progress(line, received, &delivered) || delivered.steps > own.steps)
		return direction;
	judge_sizes(sizes, own, delivered, &direction);
	if (direction.outcome == PROBE_PASSED && !other.has_failed && received.steps == other.steps)
		measure_one_at_a_time(endpoint, ns_per_byte, &direction);
	return direction;
}

static const char *time_burst(struct endpoint *endpoint, struct direction *direction)
{
	if (endpoint->plan->is_across)
		return NULL;
	await_quiet(endpoint->plan->line);
	return speed_measure_briefly(endpoint, direction);
}

/* The leader listens before it speaks. So each end's burst has its turn, and is followed by a word from the other.
 */
static struct direction run_briefly(struct endpoint *endpoint, const struct sizes *sizes)
{
	int line = endpoint->plan->line;
	bool leads = endpoint->plan->leads;
	struct direction direction = no_answer;
	struct progress own = sizes_write_at_once(sizes, endpoint, &direction), other, delivered;

	if (!(leads ? partner_receive_fields(line, progress_fields, &other) : swap_progress(line, own, &other)))
		return no_answer;

	const char *problem = own.has_failed ? NULL : time_burst(endpoint, &direction);
	struct progress received = {.steps = sizes_count_intact(sizes, endpoint, other.steps)};

	if (!swap_progress(line, leads ? own : received, &delivered) || delivered.steps > own.steps ||
	    (leads && !partner_send_fields(line, progress_fields, &received)))
		return no_answer;
	judge_sizes(sizes, own, delivered, &direction);
	judge_stream(problem, &direction);
	return direction;
}

struct direction rail_test_run(const struct rail_test_plan *plan)
{
	struct endpoint endpoint = {.plan = plan};
	struct direction direction = no_answer;
	struct sizes sizes = sizes_plan(plan);

	if (!connect_both(&endpoint, &sizes, &direction))
		return direction;
	return (plan->is_brief ? run_briefly : run_thoroughly)(&endpoint, &sizes);
}
