#include "policy/reason.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "policy/switch_name.h"
#include "util/array.h"

#define REASON_PREFIX "fabric: "
#define REASON_JOB " (job "
#define REASON_HEALTH " (health check)"
#define REASON_CABLE "; cable to"
#define NO_NAME " a switch"
#define REASON_SWITCH_PORT " port "
#define REASON_RESUMED "; resumed"
#define RESUME_TIME " %Y-%m-%dT%H:%MZ"

/* The rest of REASON_BYTES is for the code, a policy's change, two resumes and the ending. */
enum { LONGEST_MESSAGE_IN_REASON = 200, LONGEST_MESSAGE_AND_CABLE = 280, CODE_BYTES = 64 };

/* What follows an ending that starts at `at`, or NULL. */
static const char *after_ending(const char *at)
{
	if (!text_starts(at, REASON_JOB))
		return text_starts(at, REASON_HEALTH) ? at + strlen(REASON_HEALTH) : NULL;

	const char *id = at + strlen(REASON_JOB);
	size_t digits = strspn(id, "0123456789");

	return digits > 0 && id[digits] == ')' ? id + digits + 1 : NULL;
}

static const char *find_ending(const char *at)
{
	while ((at = strstr(at, " (")) && !after_ending(at))
		at++;
	return at;
}

bool code_concerns_the_cable(enum code code)
{
	static const bool of_the_link[CODE_COUNT] = {
		[CODE_PORT_DOWN] = true,  [CODE_PORT_INIT] = true, [CODE_PORT_RATE] = true,
		[CODE_PORT_WIDTH] = true, [CODE_PORT_MTU] = true,  [CODE_LINK_ERRORS] = true,
		[CODE_LINK_FLAP] = true};

	return code < CODE_COUNT && (of_the_link[code] || (code_table[code].traits & CODE_BETWEEN_NODES));
}

/* A switch's texts become single words, so that none can pass for a phrase of ours. */
static void describe_cable(const struct finding *finding, char *buffer, size_t size)
{
	struct cable cable = finding->cable;

	buffer[0] = '\0';
	if (!code_concerns_the_cable(finding->code) || (!cable.switch_name[0] && !cable.switch_id[0]))
		return;
	text_format(buffer, size, REASON_CABLE "%s%s", cable.switch_name[0] ? " " : NO_NAME,
		    switch_word(cable.switch_name));
	if (cable.switch_id[0])
		text_append(buffer, size, " (%s)", switch_word(cable.switch_id));
	if (cable.switch_port[0])
		text_append(buffer, size, REASON_SWITCH_PORT "%s", switch_word(cable.switch_port));
}

/* If a word follows the prefix at `at`, copies it. Returns where to read on. */
static const char *read_word(const char *at, const char *prefix, char *word, size_t size)
{
	if (!text_starts(at, prefix))
		return at;
	at += strlen(prefix);

	size_t length = strcspn(at, " ;)");

	text_format(word, size, "%.*s", (int)length, at);
	switch_word(word);
	return at + length + (at[length] == ')');
}

struct cable reason_cable(const char *text)
{
	const char *at = strstr(text, REASON_CABLE), *ending = find_ending(text);
	struct cable cable = {0};

	if (!at || !ending || at > ending)
		return cable;
	at += strlen(REASON_CABLE);
	at = text_starts(at, NO_NAME) ? at + strlen(NO_NAME)
				      : read_word(at, " ", cable.switch_name, sizeof(cable.switch_name));
	if (at != ending)
		at = read_word(at, " (", cable.switch_id, sizeof(cable.switch_id));
	read_word(at, REASON_SWITCH_PORT, cable.switch_port, sizeof(cable.switch_port));
	return cable;
}

void reason_format(const struct finding *finding, uint32_t job_id, bool hides_job, char *buffer, size_t size)
{
	char cable[LONGEST_MESSAGE_AND_CABLE];

	describe_cable(finding, cable, sizeof(cable));
	text_format(buffer, size, REASON_PREFIX "%s %.*s", code_table[finding->code].name,
		    MIN(LONGEST_MESSAGE_IN_REASON, LONGEST_MESSAGE_AND_CABLE - (int)strlen(cable)),
		    finding->message);
	/* A device's text must not pass for our ending. */
	for (char *at = buffer; *at; at++)
		if (after_ending(at))
			at[1] = '[';
	for (char *at = buffer; (at = strstr(at, REASON_RESUMED));)
		*at = ',';
	for (char *at = buffer; (at = strstr(at, REASON_CABLE));)
		*at = ',';
	if (strstr(finding->message, POLICY_CHANGED) && !strstr(buffer, POLICY_CHANGED))
		text_append(buffer, size, "; " POLICY_CHANGED);
	text_append(buffer, size, "%s", cable);
	text_append(buffer, size, job_id ? REASON_JOB "%u)" : REASON_HEALTH, hides_job ? 0 : job_id);
}

/* From the callers of set_node_reason in slurmctld. "reboot complete" means that an admin wants the node down. */
static const char *after_slurms_additions(const char *at)
{
	static const char *const additions[] = {" : Not responding", " : reboot issued", " : reboot timed out",
						" : ResumeTimeout reached"};

	for (size_t i = 0; i < COUNT_OF(additions);) {
		if (text_starts(at, additions[i])) {
			at += strlen(additions[i]);
			i = 0;
		} else {
			i++;
		}
	}
	return at;
}

/* "found 7 ports, but 8 since the boot" */
static void count_ports(const char *message, struct reason *reason)
{
	const char *seen = strstr(message, ", but ");
	size_t found = strtoul(message + strcspn(message, " "), NULL, 10);

	reason->ports_seen = seen ? strtoul(seen + strlen(", but "), NULL, 10) : 0;
	reason->ports_gone = reason->ports_seen - MIN(found, reason->ports_seen);
}

struct reason reason_parse(const char *text)
{
	struct reason reason = {.code = CODE_COUNT};
	char code[CODE_BYTES];

	if (!text || !text_starts(text, REASON_PREFIX))
		return reason;

	const char *name = text + strlen(REASON_PREFIX);
	size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");

	if (!length || name[length] != ' ' || !TEXT_FORMAT(code, "%.*s", (int)length, name))
		return reason;

	const char *message = name + length + 1, *ending = find_ending(message);

	if (!ending)
		return reason;
	reason.is_ours = true;
	reason.has_admins_text = *after_slurms_additions(after_ending(ending));
	reason.is_from_policy_change =
		memmem(message, (size_t)(ending - message), POLICY_CHANGED, strlen(POLICY_CHANGED));
	reason.code = code_named(code);
	TEXT_FORMAT(reason.subject, "%.*s", (int)strcspn(message, " "), message);
	if (reason.code == CODE_PORT_MISSING)
		count_ports(message, &reason);
	return reason;
}

bool reason_is_ours(const char *text)
{
	return reason_parse(text).is_ours;
}

enum code reason_code(const char *text)
{
	return reason_parse(text).code;
}

void reason_code_name(const char *text, char *buffer, size_t size)
{
	const char *name = text + strlen(REASON_PREFIX);

	text_format(buffer, size, "%.*s", (int)strcspn(name, " "), name);
}

void reason_add_resumes(char reason[REASON_BYTES], const struct resumes *resumes, int64_t now)
{
	const char *ending = find_ending(reason);
	char times[64] = "", whole[REASON_BYTES];
	struct tm utc;

	for (size_t i = 0; i < COUNT_OF(resumes->times) && resumes->times[i] >= now - RELAPSE_WINDOW_S; i++)
		if (gmtime_r(&(time_t){resumes->times[i]}, &utc))
			strftime(times + strlen(times), sizeof(times) - strlen(times), RESUME_TIME, &utc);
	if (ending && times[0] &&
	    TEXT_FORMAT(whole, "%.*s" REASON_RESUMED "%s%s", (int)(ending - reason), reason, times, ending))
		text_copy(reason, REASON_BYTES, whole);
}

struct resumes reason_resumes(const char *text)
{
	const char *at = strstr(text, REASON_RESUMED);
	struct resumes resumes = {0};

	at = at ? at + strlen(REASON_RESUMED) : NULL;
	for (size_t i = 0; at && i < COUNT_OF(resumes.times); i++) {
		struct tm utc = {0};

		if ((at = strptime(at, RESUME_TIME, &utc)))
			resumes.times[i] = timegm(&utc);
	}
	return resumes;
}

void reason_describe(const char *text, char *buffer, size_t size)
{
	static const char *const additions[] = {REASON_CABLE, REASON_RESUMED};
	const char *start = text + strlen(REASON_PREFIX), *end = find_ending(start);

	for (size_t i = 0; i < COUNT_OF(additions); i++) {
		const char *addition = strstr(start, additions[i]);

		if (addition && addition < end)
			end = addition;
	}

	const char *message = start + strcspn(start, " ");

	text_format(buffer, size, "%.*s:%.*s", (int)(message - start), start, (int)(end - message), message);
}
