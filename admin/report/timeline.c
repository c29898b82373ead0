#include "admin/report/timeline.h"

#include <string.h>
#include <sys/param.h>

#include "admin/report/record_files.h"

/* Above what a node writes. With them, a packed record fits SORTER_ITEM_BYTES. */
enum { MOST_FINDINGS = 32, MOST_PORTS = 64, LONGEST_TEXT = 255 };

/* Enough for every time that a reader of records takes. */
enum { TIME_BYTES = 5 };

static char *put_text(char *at, const char *text)
{
	for (size_t i = 0; text && text[i] && i < LONGEST_TEXT; i++)
		*at++ = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
	*at = '\0';
	return at + 1;
}

/* The high byte first, so that bytes sort as the numbers do. */
static char *put_number(char *at, uint64_t number, int bytes)
{
	while (bytes--)
		*at++ = (char)(number >> 8 * bytes);
	return at;
}

static const char *take_text(const char **at)
{
	const char *text = *at;

	*at += strlen(text) + 1;
	return text;
}

static uint64_t take_number(const char **at, int bytes)
{
	uint64_t number = 0;

	while (bytes--)
		number = number << 8 | (unsigned char)*(*at)++;
	return number;
}

/* The order of the fields is the order of the records. Within one second, a drain is the last word. */
void timeline_add(struct timeline *timeline, const struct record *record)
{
	char packed[SORTER_ITEM_BYTES], *at = put_text(packed, record->node);
	size_t finding_count = MIN(record->finding_count, MOST_FINDINGS);
	size_t port_count = MIN(record->port_count, MOST_PORTS);

	at = put_number(at, (uint64_t)record->time, TIME_BYTES);
	at = put_number(at, record->drained, 1);
	at = put_number(at, record->job, 4);
	at = put_number(at, record->event, 1);
	at = put_number(at, record->resumed, 1);
	at = put_number(at, record->verdict, 1);
	at = put_number(at, record->job_stopped, 1);
	at = put_number(at, record->proved, 1);
	at = put_text(put_text(put_text(at, record->group), record->partition), record->level);
	at = put_text(put_text(at, record->ofed), record->rdma_core);
	at = put_number(at, finding_count, 1);
	for (size_t i = 0; i < finding_count; i++) {
		const struct record_finding *finding = &record->findings[i];

		at = put_text(put_text(put_text(at, finding->code), finding->severity), finding->port);
		at = put_number(put_text(at, finding->message), finding->is_shared, 1);
	}
	at = put_number(at, port_count, 1);
	for (size_t i = 0; i < port_count; i++) {
		const struct record_port *port = &record->ports[i];

		at = put_text(put_text(put_text(at, port->port), port->state), port->board_id);
		at = put_number(put_text(at, port->firmware), (uint32_t)port->kbps, 4);
	}
	sorter_add(&timeline->sorter, packed, (size_t)(at - packed));
}

struct audience {
	record_visitor *visit;
	void *context;
};

static void unpack(void *context, const char *at, size_t size)
{
	const struct audience *audience = context;
	struct record_finding findings[MOST_FINDINGS];
	struct record_port ports[MOST_PORTS];
	struct record record = {.node = take_text(&at), .findings = findings, .ports = ports};

	(void)size;
	record.time = (int64_t)take_number(&at, TIME_BYTES);
	record.drained = take_number(&at, 1);
	record.job = (uint32_t)take_number(&at, 4);
	record.event = (enum event)take_number(&at, 1);
	record.resumed = take_number(&at, 1);
	record.verdict = (enum verdict)take_number(&at, 1);
	record.job_stopped = take_number(&at, 1);
	record.proved = take_number(&at, 1);
	record.group = take_text(&at);
	record.partition = take_text(&at);
	record.level = take_text(&at);
	record.ofed = take_text(&at);
	record.rdma_core = take_text(&at);
	record.finding_count = take_number(&at, 1);
	for (size_t i = 0; i < record.finding_count; i++) {
		findings[i].code = take_text(&at);
		findings[i].severity = take_text(&at);
		findings[i].port = take_text(&at);
		findings[i].message = take_text(&at);
		findings[i].is_shared = take_number(&at, 1);
	}
	record.port_count = take_number(&at, 1);
	for (size_t i = 0; i < record.port_count; i++) {
		ports[i] = (struct record_port){.port = take_text(&at)};
		ports[i].state = take_text(&at);
		ports[i].board_id = take_text(&at);
		ports[i].firmware = take_text(&at);
		ports[i].kbps = (int32_t)take_number(&at, 4);
	}
	audience->visit(audience->context, &record);
}

static void arrive(void *context, const struct record *record)
{
	struct timeline *timeline = context;
	char node[LONGEST_TEXT + 1];

	put_text(node, record->node);
	if (timeline->only_node && !text_equal(node, timeline->only_node))
		return;
	timeline_add(timeline, record);
	if (timeline->on_arrival)
		timeline->on_arrival(timeline->context, record);
}

static void read_stream(void *context, FILE *stream)
{
	struct timeline *timeline = context;

	journal_read_stream(stream, arrive, timeline, &timeline->tally);
}

bool timeline_read(struct timeline *timeline, const char *path, struct error *error)
{
	return record_files_visit(path, timeline->only_node, read_stream, timeline, error);
}

bool timeline_replay(struct timeline *timeline, record_visitor *visit, void *context, struct error *error)
{
	return sorter_finish(&timeline->sorter, unpack, &(struct audience){visit, context}, error);
}

bool record_gives_verdict(const struct record *record)
{
	return record->event != EVENT_EPILOG || record->verdict != VERDICT_PASS;
}

static enum severity severity_of(const struct record_finding *finding)
{
	enum severity severity = SEVERITY_FAIL;

	while (severity > SEVERITY_IGNORE && !text_equal(severity_name(severity), finding->severity))
		severity--;
	return severity;
}

const struct record_finding *record_worst(const struct record *record)
{
	const struct record_finding *worst = NULL;

	for (size_t i = 0; i < record->finding_count; i++)
		if (!record->findings[i].is_shared &&
		    (!worst || severity_of(&record->findings[i]) > severity_of(worst)))
			worst = &record->findings[i];
	return worst;
}
