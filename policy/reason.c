#include "policy/reason.h"

#include <string.h>

#define REASON_PREFIX "fabric: "
#define REASON_JOB " (job "
#define REASON_HEALTH " (health check)"

enum { LONGEST_MESSAGE_IN_REASON = 200, CODE_BYTES = 64 };

void reason_format(const struct finding *finding, uint32_t job_id, char *buffer, size_t size)
{
	text_format(buffer, size, REASON_PREFIX "%s %.*s", code_table[finding->code].name,
		    LONGEST_MESSAGE_IN_REASON, finding->message);
	text_append(buffer, size, job_id ? REASON_JOB "%u)" : REASON_HEALTH, job_id);
}

static bool is_our_ending(const char *ending)
{
	if (!text_starts(ending, REASON_JOB))
		return text_equal(ending, REASON_HEALTH);

	const char *id = ending + strlen(REASON_JOB);
	size_t digits = strspn(id, "0123456789");

	return digits > 0 && text_equal(id + digits, ")");
}

static bool parse(const char *reason, char code[CODE_BYTES])
{
	if (!reason || !text_starts(reason, REASON_PREFIX))
		return false;

	const char *name = reason + strlen(REASON_PREFIX), *bracket = strrchr(reason, '(');
	size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");

	return length && name[length] == ' ' && bracket && bracket > name + length + 1 &&
	       is_our_ending(bracket - 1) && text_format(code, CODE_BYTES, "%.*s", (int)length, name);
}

bool reason_is_ours(const char *reason)
{
	char code[CODE_BYTES];

	return parse(reason, code);
}

enum code reason_code(const char *reason)
{
	char code[CODE_BYTES];

	return parse(reason, code) ? code_named(code) : CODE_COUNT;
}
