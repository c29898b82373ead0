#include "policy/posted_ports.h"

#include <string.h>

#include "policy/reason.h"
#include "util/array.h"

#define ESCAPED " ,%{}"
#define VALUE(member, kind)                                                                                        \
	{                                                                                                          \
		offsetof(struct posted_port, member), sizeof(((struct posted_port *)0)->member), kind              \
	}

static const struct value {
	size_t offset, size;
	enum { VALUE_TEXT, VALUE_TIME, VALUE_LID } kind;
} values[] = {
	VALUE(label, VALUE_TEXT),
	VALUE(since, VALUE_TIME),
	VALUE(cable.switch_name, VALUE_TEXT),
	VALUE(cable.switch_id, VALUE_TEXT),
	VALUE(cable.switch_port, VALUE_TEXT),
	VALUE(cable.interface, VALUE_TEXT),
	VALUE(cable.pci, VALUE_TEXT),
	VALUE(cable.slot, VALUE_TEXT),
	VALUE(cable.hardware_address, VALUE_TEXT),
	VALUE(cable.lid, VALUE_LID),
	VALUE(cable.serial, VALUE_TEXT),
};

enum { VALUES_UP_TO_THE_SWITCH = 5, NUMBER_BYTES = 24, WORD_BYTES = 3 * sizeof(struct posted_port) };

bool posted_port_of_reason(const char *reason, int64_t since, struct posted_port *port)
{
	struct reason cause = reason_parse(reason);
	const char *number = strrchr(cause.subject, ':');
	int64_t ignored;

	if (!number || !text_to_number(number + 1, 10, INT32_MAX, &ignored))
		return false;
	*port = (struct posted_port){.since = since, .cable = reason_cable(reason)};
	TEXT_COPY(port->label, cause.subject);
	return true;
}

static void read_text(const char *at, const char *end, char *text, size_t size)
{
	size_t length = 0;

	for (; at < end && length + 1 < size; at++) {
		int64_t byte = 0;

		if (*at == '%' && end - at > 2 && text_to_number((char[]){at[1], at[2], 0}, 16, '~', &byte) &&
		    byte) {
			text[length++] = (char)byte;
			at += 2;
		} else {
			text[length++] = *at;
		}
	}
	text[length] = '\0';
	text_clean(text);
}

static void read_value(const struct value *value, const char *at, const char *end, struct posted_port *port)
{
	char digits[NUMBER_BYTES];
	int64_t number;

	if (value->kind == VALUE_TEXT) {
		read_text(at, end, (char *)port + value->offset, value->size);
		return;
	}
	read_text(at, end, digits, sizeof(digits));
	if (value->kind == VALUE_TIME && text_to_number(digits, 10, INT64_MAX / 4, &number))
		port->since = number;
	if (value->kind == VALUE_LID && text_to_number(digits, 10, INT32_MAX, &number))
		port->cable.lid = (int)number;
}

bool posted_port_next(const char **words, struct posted_port *port)
{
	if (!text_starts(*words, POSTED_PORT_KEY "="))
		return false;

	const char *at = *words + strlen(POSTED_PORT_KEY "="), *word_end = at + strcspn(at, " ");

	*port = (struct posted_port){0};
	for (size_t i = 0; i < COUNT_OF(values) && at < word_end; i++) {
		const char *end = at + strcspn(at, ", ");

		read_value(&values[i], at, end, port);
		at = end + (*end == ',');
	}
	*words = word_end + (*word_end == ' ');
	return true;
}

bool posted_port_find(const char *words, const char *label, struct posted_port *port)
{
	while (posted_port_next(&words, port))
		if (text_equal(port->label, label))
			return true;
	return false;
}

static void write_word(const struct posted_port *port, size_t value_count, char word[WORD_BYTES])
{
	char *end = stpcpy(word, POSTED_PORT_KEY "="), number[NUMBER_BYTES];

	for (const struct value *value = values; value < values + value_count; value++) {
		const char *text = (const char *)port + value->offset;

		if (value->kind != VALUE_TEXT) {
			TEXT_FORMAT(number, "%.0lld",
				    value->kind == VALUE_TIME ? (long long)port->since : port->cable.lid);
			text = number;
		}
		for (; *text; text++) {
			if (strchr(ESCAPED, *text)) {
				text_format(end, sizeof("%XX"), "%%%02X", (unsigned)*text);
				end += strlen(end);
			} else {
				*end++ = *text;
			}
		}
		*end++ = ',';
	}
	while (end[-1] == ',')
		end--;
	*end = '\0';
	text_clean(word);
}

/* The first `whole_count` get all their values. Returns how many of the ports fit. */
static size_t write_words(const struct posted_port *ports, size_t count, size_t whole_count,
			  char words[POSTED_PORTS_BYTES])
{
	char word[WORD_BYTES];

	words[0] = '\0';
	for (size_t i = 0; i < count; i++) {
		write_word(&ports[i], i < whole_count ? COUNT_OF(values) : VALUES_UP_TO_THE_SWITCH, word);
		if (strlen(words) + strlen(word) + 1 >= POSTED_PORTS_BYTES)
			return i;
		text_append(words, POSTED_PORTS_BYTES, "%s%s", i ? " " : "", word);
	}
	return count;
}

static bool is_listed(const struct posted_port *ports, size_t count, const char *label)
{
	for (size_t i = 0; i < count; i++)
		if (text_equal(ports[i].label, label))
			return true;
	return false;
}

void posted_ports_format(const struct finding *findings, size_t count, const char *old, int64_t since,
			 char words[POSTED_PORTS_BYTES])
{
	struct posted_port ports[MOST_POSTED_PORTS], known;
	size_t port_count = 0;

	for (size_t i = 0; i < count && port_count < MOST_POSTED_PORTS; i++) {
		const char *label = findings[i].port;

		if (!label[0] || is_listed(ports, port_count, label))
			continue;
		ports[port_count] =
			(struct posted_port){.since = posted_port_find(old, label, &known) ? known.since : since,
					     .cable = findings[i].cable};
		TEXT_COPY(ports[port_count].label, label);
		port_count++;
	}

	words[0] = '\0';
	if (!port_count)
		return;

	size_t whole_count = port_count, written;

	while ((written = write_words(ports, port_count, whole_count, words)) < port_count && whole_count > 1)
		whole_count--;
	if (!written)
		write_words(ports, port_count, 0, words);
}

bool posted_ports_agree(const char *a, const char *b)
{
	struct posted_port of_a, of_b;

	while (posted_port_next(&a, &of_a))
		if (!posted_port_next(&b, &of_b) || !text_equal(of_a.label, of_b.label) ||
		    !text_equal(of_a.cable.switch_name, of_b.cable.switch_name) ||
		    !text_equal(of_a.cable.switch_id, of_b.cable.switch_id) ||
		    !text_equal(of_a.cable.switch_port, of_b.cable.switch_port) ||
		    !text_equal(of_a.cable.serial, of_b.cable.serial))
			return false;
	return !b[0];
}
