/* Any file of records gives a report and a history that are printable, and whose JSON and HTML are whole. */
#include <json-c/json.h>

#include "admin/cli/commands.h"
#include "record/journal.h"
#include "tests/fuzz/support.h"

static size_t count_of(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

static void ignore(void *context, const struct record *record)
{
	(void)context, (void)record;
}

static bool holds_a_record(const char *path)
{
	FILE *stream = fopen(path, "r");
	struct journal_tally tally = {0};

	REQUIRE(stream);
	journal_read_stream(stream, ignore, NULL, &tally);
	fclose(stream);
	return tally.read > 0;
}

static void check(int (*command)(const struct options *), const char *path, enum option_name format)
{
	struct options options = {
		.value = {[OPTION_RECORDS] = path, [OPTION_NO_SLURM] = "", [OPTION_NODE] = "cn1"}};

	options.value[format] = "";
	output_divert();

	int status = command(&options);
	char *text = output_take();

	REQUIRE(status == 0 || (status == EXIT_USAGE && !holds_a_record(path)));
	REQUIRE(is_lines(text));
	if (format == OPTION_HTML)
		REQUIRE(count_of(text, "<") == count_of(text, ">") && !strcasestr(text, "<script"));
	if (format == OPTION_JSON && status == 0)
		REQUIRE(json_object_put(json_tokener_parse(text)) == 1);
	free(text);
}

void fuzz(char *input, size_t size)
{
	static const enum option_name report_formats[] = {OPTION_PLAIN, OPTION_JSON, OPTION_HTML, OPTION_METRICS};
	static const enum option_name history_formats[] = {OPTION_PLAIN, OPTION_JSON, OPTION_RAW};
	const char *path = file_with(input, size);

	for (size_t i = 0; i < COUNT_OF(report_formats); i++)
		check(command_report, path, report_formats[i]);
	for (size_t i = 0; i < COUNT_OF(history_formats); i++)
		check(command_history, path, history_formats[i]);
}
