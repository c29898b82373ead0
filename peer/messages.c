#include "peer/messages.h"

#include <string.h>
#include <sys/param.h>

#define MAKE_SAFE(text) ((text)[sizeof(text) - 1] = '\0', text_clean(text))

enum { MOST_LARGEST_BYTES = 256 << 20 };

static bool copy(const struct header *header, const void *payload, void *out, size_t size)
{
	if (header->length != size)
		return false;
	memcpy(out, payload, size);
	return true;
}

static bool finding_is_sound(struct finding *finding)
{
	MAKE_SAFE(finding->port);
	MAKE_SAFE(finding->observed);
	MAKE_SAFE(finding->expected);
	MAKE_SAFE(finding->message);
	return (unsigned)finding->code < CODE_COUNT && (unsigned)finding->severity <= SEVERITY_FAIL;
}

static bool may_drain(const struct finding *finding)
{
	return finding->severity >= SEVERITY_DRAIN && !(code_table[finding->code].traits & CODE_NEVER_DRAINS);
}

static bool is_mtu(int32_t bytes)
{
	return bytes == NOT_KNOWN || (bytes >= 256 && bytes <= 4096 && !(bytes & (bytes - 1)));
}

int64_t wait_read_ms(const struct header *header)
{
	return MIN(header->number, (uint32_t)LONGEST_WAIT_MS);
}

bool hello_read(const struct header *header, const void *payload, struct hello *hello)
{
	if (!copy(header, payload, hello, sizeof(*hello)) || hello->rail_count > MOST_RAILS)
		return false;
	for (size_t i = 0; i < hello->rail_count; i++) {
		MAKE_SAFE(hello->rails[i].label);
		if (!is_mtu(hello->rails[i].mtu_bytes))
			return false;
	}
	return finding_is_sound(&hello->worst) && finding_is_sound(&hello->drain_for) &&
	       (hello->finding_count || !(hello->has_drain || hello->stops_job)) &&
	       (!hello->has_drain || may_drain(&hello->drain_for));
}

bool start_read(const struct header *header, const void *payload, size_t own_rails, struct start *start)
{
	if (!copy(header, payload, start, sizeof(*start)) || start->rail_test_count > MOST_RAILS)
		return false;
	for (size_t i = 0; i < start->rail_test_count; i++)
		if (start->rails[i] >= own_rails)
			return false;
	return (start->kind == PAIR_TEST_VERBS || start->kind == PAIR_TEST_UCX) && is_mtu(start->mtu_bytes) &&
	       start->largest_bytes > 0 && start->largest_bytes <= MOST_LARGEST_BYTES && start->timeout_ms > 0 &&
	       start->timeout_ms <= LONGEST_WAIT_MS;
}

bool report_read(const struct header *header, const void *payload, struct report *report)
{
	if (!copy(header, payload, report, sizeof(*report)))
		return false;
	for (struct direction *direction = report->directions; direction < report->directions + MOST_RAILS;
	     direction++) {
		MAKE_SAFE(direction->detail);
		if ((direction->outcome != PROBE_NOT_RUN && direction->outcome != PROBE_PASSED &&
		     direction->outcome != PROBE_FAILED) ||
		    direction->good_bytes < 0)
			return false;
		if (direction->outcome != PROBE_PASSED)
			direction->kbps = direction->latency_ns = NOT_KNOWN;
		if (direction->kbps < NOT_KNOWN || direction->latency_ns < NOT_KNOWN)
			return false;
	}
	return true;
}

bool peer_result_read(const struct header *header, const void *payload, struct peer_result_message *peer_result)
{
	if (!copy(header, payload, peer_result, sizeof(*peer_result)))
		return false;
	for (size_t i = 0; i < MOST_RAILS; i++)
		if (peer_result->of_node.kbps[i] < NOT_KNOWN)
			return false;
	return finding_is_sound(&peer_result->of_node.finding);
}

bool end_read(const struct header *header, const void *payload, struct end *end)
{
	if (!copy(header, payload, end, sizeof(*end)))
		return false;
	MAKE_SAFE(end->line);
	return finding_is_sound(&end->finding) && is_mtu(end->lowered_mtu_bytes);
}
