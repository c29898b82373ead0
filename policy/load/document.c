#include "policy/load/document.h"

#include <string.h>

enum { MOST_DEPTH = 32, MOST_ANCHORS = 4096, MOST_EVENTS = 200000 };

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
	int depth, anchors, events, documents;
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
	case YAML_MAPPING_END_EVENT:
	case YAML_SEQUENCE_END_EVENT:
		tally->depth--;
		break;
	default:
		break;
	}
	if (tally->documents > 1)
		return "a second YAML document starts here; remove the --- before it";
	if (tally->depth > MOST_DEPTH)
		return "nested deeper than the limit of 32 levels";
	if (tally->anchors > MOST_ANCHORS)
		return "more than the limit of 4096 anchors";
	return ++tally->events > MOST_EVENTS ? "more than the limit of 200000 keys and values" : NULL;
}

/* libyaml's time grows with the square of the depth and of the anchors, so look before building the tree. */
static bool is_within_limits(const char *name, const char *text, size_t size, struct error *error)
{
	struct tally tally = {0};
	yaml_parser_t parser;
	bool good = true;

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
