#include "policy/why/slurm_rows.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/facts.h"
#include "util/array.h"

enum field {
	LABEL,
	ID,
	STATE,
	START,
	END,
	TASKS,
	NODES,
	ADMIN,
	SYSTEM,
	USER,
	NAME,
	WORK_DIR,
	OUTPUT,
	ERRORS,
	FIELDS
};
enum { WIDEST_NUMBER = 10 };

/* What Slurm prints for the task of a job that is no array. */
#define NO_TASK INT64_C(4294967294)

static int64_t number_or_zero(const char *text, int64_t most)
{
	int64_t number;

	return text_to_number(text, 10, most, &number) ? number : 0;
}

bool slurm_row_read_label(const char *label, struct slurm_row *row)
{
	char id[16];
	size_t digits = strspn(label, "0123456789");
	const char *rest = label + digits;
	int64_t *part = *rest == '_' ? &row->task : *rest == '+' ? &row->component : NULL;

	row->task = row->component = NOT_KNOWN;
	row->family = TEXT_FORMAT(id, "%.*s", (int)digits, label) ? (uint32_t)number_or_zero(id, UINT32_MAX) : 0;
	return row->family &&
	       (part ? isdigit((unsigned char)rest[1]) && text_to_number(rest + 1, 10, UINT32_MAX, part) : !*rest);
}

static bool read_row(char *fields[FIELDS], struct slurm_row *row)
{
	bool is_completing = strstr(fields[STATE], ROW_COMPLETING);
	char label[64];

	/* "CANCELLED by 1000" */
	fields[STATE][strcspn(fields[STATE], " ")] = '\0';
	fields[ID][strcspn(fields[ID], ".")] = '\0';
	*row = (struct slurm_row){
		.label = text_clean(fields[LABEL]),
		.id = (uint32_t)number_or_zero(fields[ID], UINT32_MAX),
		.state = text_clean(fields[STATE]),
		.began = number_or_zero(fields[START], UINT32_MAX),
		.ended = number_or_zero(fields[END], UINT32_MAX),
		.tasks = (int)number_or_zero(fields[TASKS], INT32_MAX),
		.nodes = text_equal(fields[NODES], "None assigned") ? "" : text_clean(fields[NODES]),
		.admin_comment = fields[ADMIN],
		.system_comment = fields[SYSTEM],
		.user = fields[USER],
		.name = fields[NAME],
		.work_dir = fields[WORK_DIR],
		.output = fields[OUTPUT] ? fields[OUTPUT] : "",
		.errors = fields[ERRORS] ? fields[ERRORS] : "",
		.is_completing = is_completing,
		.is_step = strchr(fields[LABEL], '.'),
	};
	if (!row->nodes[0])
		row->began = 0;
	/* An array's tasks that wait have one row, as 4711_[3-9]. */
	TEXT_FORMAT(label, "%.*s", (int)strcspn(row->label, "."), row->label);
	if (strstr(label, "_["))
		*strchr(label, '_') = '\0';
	return row->id && slurm_row_read_label(label, row);
}

/* A row ends where a newline follows a delimiter, so one within a job's name does no harm. */
void slurm_rows_parse(char *text, struct slurm_rows *rows)
{
	for (char *end; (end = strstr(text, ROW_DELIMITER "\n")); text = end + 2) {
		char *fields[FIELDS];
		struct slurm_row row;

		*end = '\0';
		for (size_t i = 0; i < FIELDS; i++)
			fields[i] = strsep(&text, ROW_DELIMITER);
		if (text || !fields[WORK_DIR] || !read_row(fields, &row))
			continue;
		rows->items = memory_grow(rows->items, rows->count, sizeof(row));
		rows->items[rows->count++] = row;
	}
}

bool slurm_row_has_failed(const struct slurm_row *row)
{
	return row->ended && !text_list_holds("COMPLETED REQUEUED RESIZING", ' ', row->state);
}

/* False for a letter that is no pattern. */
static bool append_pattern(const struct slurm_row *row, char letter, int width, const char *batch_host, char *path,
			   size_t size)
{
	int64_t task = row->task == NOT_KNOWN ? NO_TASK : row->task;
	const struct {
		const char *letters, *text;
		int64_t number;
	} patterns[] = {
		{"jJ", NULL, row->id}, {"A", NULL, row->task == NOT_KNOWN ? row->id : row->family},
		{"a", NULL, task},     {"b", NULL, task % 10},
		{"nt", NULL, 0},       {"s", "batch", 0},
		{"N", batch_host, 0},  {"u", row->user, 0},
		{"x", row->name, 0},   {"%", "%", 0},
	};

	for (size_t i = 0; letter && i < COUNT_OF(patterns); i++) {
		if (!strchr(patterns[i].letters, letter))
			continue;
		if (patterns[i].text)
			text_append(path, size, "%s", patterns[i].text);
		else
			text_append(path, size, "%0*lld", width, (long long)patterns[i].number);
		return true;
	}
	return false;
}

/* As slurmstepd's fname_create. libslurm's own function knows only some of the patterns. */
bool slurm_row_output_path(const struct slurm_row *row, const char *pattern, const char *batch_host, char *path,
			   size_t size)
{
	bool is_literal = strchr(pattern, '\\');

	if (!pattern[0])
		pattern = row->task == NOT_KNOWN ? "slurm-%j.out" : "slurm-%A_%a.out";
	text_format(path, size, "%s%s", pattern[0] == '/' ? "" : row->work_dir, pattern[0] == '/' ? "" : "/");
	for (const char *at = pattern; *at; at++) {
		if (*at == '%' && !is_literal) {
			const char *letter = at + 1 + strspn(at + 1, "0123456789");
			long width = letter > at + 1 ? strtol(at + 1, NULL, 10) : 0;

			if (append_pattern(row, *letter, (int)MIN(width, WIDEST_NUMBER), batch_host, path, size)) {
				at = letter;
				continue;
			}
		}
		if (*at != '\\' || at[1] == '\\')
			text_append(path, size, "%c", *at);
		at += at[0] == '\\' && at[1] == '\\';
	}
	return strlen(path) + 1 < size;
}
