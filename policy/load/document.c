#include "policy/load/document.h"

#include <ctype.h>
#include <string.h>

#define MOST_DEPTH 32
#define MOST_ANCHORS 4096
#define MOST_ALIASES 65536
#define MOST_VALUES 500000

#define SPELL(number) #number
#define LIMIT_OF(limit, what) "the limit of " SPELL(limit) " " what

static bool open_parser(yaml_parser_t *parser, const char *name, const char *text, size_t size, struct error *error)
{
	if (!yaml_parser_initialize(parser))
		return error_set(error, "%s: no memory to read it", name);
	yaml_parser_set_input_string(parser, (const unsigned char *)text, size);
	return true;
}

static size_t line_at_offset(const char *text, size_t offset)
{
	size_t line = 1;

	for (size_t i = 0; i < offset; i++)
		line += text[i] == '\n';
	return line;
}

static const char *hint_for_line(const char *text, size_t line_index)
{
	char line[256];

	for (; line_index > 0 && strchr(text, '\n'); line_index--)
		text = strchr(text, '\n') + 1;
	TEXT_FORMAT(line, "%.*s", (int)strcspn(text, "\n"), text);
	if (memchr(line, '\t', strspn(line, " \t-")))
		return "; YAML forbids tabs here, so indent with spaces";
	if (text_starts(line, "```"))
		return "; remove the ``` lines around the policy";
	if (strpbrk(line, "[>*"))
		return "; a value that starts with >, * or [, or has [ within {...}, needs quotes";
	return "";
}

static bool explain(const yaml_parser_t *parser, const char *name, const char *text, struct error *error)
{
	const char *problem = parser->problem ? parser->problem : "no memory to read it";

	if (parser->error == YAML_READER_ERROR)
		return error_set(error, "%s:%zu: %s; save the file as UTF-8", name,
				 line_at_offset(text, parser->problem_offset), problem);
	error_set(error, "%s:%zu: %s", name, parser->problem_mark.line + 1, problem);
	if (parser->context && parser->context_mark.line != parser->problem_mark.line)
		TEXT_APPEND(error->text, " %s from line %zu", parser->context, parser->context_mark.line + 1);
	TEXT_APPEND(error->text, "%s", hint_for_line(text, parser->problem_mark.line));

	const char *space = strstr(text, NO_BREAK_SPACE);

	if (space)
		TEXT_APPEND(error->text, "; line %zu has a no-break space, which is no space to YAML",
			    line_at_offset(text, (size_t)(space - text)));
	return false;
}

struct tally {
	int depth, anchors, aliases, values, documents;
};

static const char *limit_passed(struct tally *tally, const yaml_event_t *event)
{
	switch (event->type) {
	case YAML_MAPPING_START_EVENT:
		tally->anchors += event->data.mapping_start.anchor != NULL;
		tally->documents += tally->depth++ == 0;
		break;
	case YAML_SEQUENCE_START_EVENT:
		tally->anchors += event->data.sequence_start.anchor != NULL;
		tally->documents += tally->depth++ == 0;
		break;
	case YAML_SCALAR_EVENT:
		tally->anchors += event->data.scalar.anchor != NULL;
		break;
	case YAML_ALIAS_EVENT:
		tally->aliases++;
		break;
	case YAML_MAPPING_END_EVENT:
	case YAML_SEQUENCE_END_EVENT:
		tally->depth--;
		return NULL;
	default:
		return NULL;
	}
	if (tally->documents > 1)
		return "a second YAML document starts here; remove the --- before it";
	if (tally->depth > MOST_DEPTH)
		return "nested deeper than " LIMIT_OF(MOST_DEPTH, "levels");
	if (tally->anchors > MOST_ANCHORS)
		return "more than " LIMIT_OF(MOST_ANCHORS, "anchors");
	if (tally->aliases > MOST_ALIASES)
		return "more than " LIMIT_OF(MOST_ALIASES, "aliases");
	return ++tally->values > MOST_VALUES ? "more than " LIMIT_OF(MOST_VALUES, "keys and values") : NULL;
}

/*
 * libyaml compares each with all before it, and copies its text into
 * each value that uses it, before we can count.
 */
static const char *find_tag_directive(const char *text, size_t size)
{
	static const char in_utf16[] = {'%', 0, 'T', 0, 'A', 0, 'G'};

	for (const char *at = text; (at = memmem(at, size - (size_t)(at - text), "%TAG", strlen("%TAG"))); at++)
		if (at == text || !isprint((unsigned char)at[-1]))
			return at;
	return memmem(text, size, in_utf16, sizeof(in_utf16));
}

/* libyaml's time grows with the square of the depth, and with anchors times aliases, so look before it builds. */
static bool is_within_limits(const char *name, const char *text, size_t size, struct error *error)
{
	struct tally tally = {0};
	yaml_parser_t parser;
	const char *directive = find_tag_directive(text, size);
	bool good = true;

	if (directive)
		return error_set(error, "%s:%zu: a policy takes no %%TAG directive", name,
				 line_at_offset(text, (size_t)(directive - text)));
	if (!open_parser(&parser, name, text, size, error))
		return false;
	for (bool ended = false; good && !ended;) {
		yaml_event_t event;

		if (!yaml_parser_parse(&parser, &event)) {
			good = explain(&parser, name, text, error);
			break;
		}

		const char *limit = limit_passed(&tally, &event);

		if (limit)
			good = error_set(error, "%s:%zu: %s", name, event.start_mark.line + 1, limit);
		ended = event.type == YAML_STREAM_END_EVENT;
		yaml_event_delete(&event);
	}
	yaml_parser_delete(&parser);
	return good;
}

bool document_parse(const char *name, const char *text, size_t size, yaml_document_t *document, struct error *error)
{
	yaml_parser_t parser;

	if (!is_within_limits(name, text, size, error) || !open_parser(&parser, name, text, size, error))
		return false;

	bool loaded = yaml_parser_load(&parser, document) || explain(&parser, name, text, error);

	yaml_parser_delete(&parser);
	if (loaded && !yaml_document_get_root_node(document)) {
		yaml_document_delete(document);
		return error_set(error, "%s:1: the policy is empty; it needs version and groups", name);
	}
	return loaded;
}
