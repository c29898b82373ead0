#include "prolog/peer/messages.h"

#include <string.h>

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

static bool is_mtu(int32_t bytes)
{
	return bytes == NOT_KNOWN || (bytes >= 256 && bytes <= 4096 && !(bytes & (bytes - 1)));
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
	       (hello->finding_count || !(hello->has_drain || hello->stops_job));
}

bool start_read(const struct header *header, const void *payload, size_t own_rails, struct start *start)
{
	if (!copy(header, payload, start, sizeof(*start)) || start->lane_count > MOST_RAILS)
		return false;
	for (size_t i = 0; i < start->lane_count; i++)
		if (start->rails[i] >= own_rails)
			return false;
	return (start->kind == MEETING_VERBS || start->kind == MEETING_UCX) && is_mtu(start->mtu_bytes) &&
	       start->largest_bytes > 0 && start->largest_bytes <= MOST_LARGEST_BYTES && start->patience_ms > 0;
}

bool report_read(const struct header *header, const void *payload, struct report *report)
{
	if (!copy(header, payload, report, sizeof(*report)))
		return false;
	for (struct leg *leg = report->legs; leg < report->legs + MOST_RAILS; leg++) {
		MAKE_SAFE(leg->detail);
		if (leg->outcome < LEG_UNKNOWN || leg->outcome > LEG_FAILED || leg->good_bytes < 0)
			return false;
		if (leg->outcome != LEG_PASSED)
			leg->kbps = leg->latency_ns = NOT_KNOWN;
	}
	return true;
}

bool standing_read(const struct header *header, const void *payload, struct standing_message *standing)
{
	return copy(header, payload, standing, sizeof(*standing)) && finding_is_sound(&standing->of_node.finding);
}

bool end_read(const struct header *header, const void *payload, struct end *end)
{
	if (!copy(header, payload, end, sizeof(*end)))
		return false;
	MAKE_SAFE(end->line);
	return finding_is_sound(&end->finding) && is_mtu(end->lowered_mtu_bytes);
}
