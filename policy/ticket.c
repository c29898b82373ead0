#include "policy/ticket.h"

#include <ctype.h>
#include <string.h>

#include "util/array.h"

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define PLAIN_WORD CAPITALS "abcdefghijklmnopqrstuvwxyz0123456789.:-"

static void add_part(char *buffer, size_t size, const char *separator, const char *title, const char *value)
{
	if (value[0])
		text_append(buffer, size, "%s%s %s", buffer[0] ? separator : "", title, value);
}

void ticket_this_end(const struct cable *cable, char *buffer, size_t size)
{
	buffer[0] = '\0';
	add_part(buffer, size, ", ", "interface", cable->interface);
	add_part(buffer, size, ", ", "PCI", cable->pci);
	add_part(buffer, size, ", ", "slot", cable->slot);
	add_part(buffer, size, ", ", text_starts(cable->hardware_address, "0x") ? "GUID" : "MAC",
		 cable->hardware_address);
	if (cable->lid)
		text_append(buffer, size, "%sLID %d", buffer[0] ? ", " : "", cable->lid);
	add_part(buffer, size, ", ", "IP", cable->ip);
}

void ticket_switch_end(const struct cable *cable, char *buffer, size_t size)
{
	if (cable->switch_name[0] && cable->switch_id[0])
		text_format(buffer, size, "%s (%s)", cable->switch_name, cable->switch_id);
	else
		text_format(buffer, size, "%s%s", cable->switch_name, cable->switch_id);
	add_part(buffer, size, " ", "port", cable->switch_port);
}

void ticket_describe(const struct cable *cable, char *buffer, size_t size)
{
	char far[TICKET_BYTES];

	ticket_this_end(cable, buffer, size);
	ticket_switch_end(cable, far, sizeof(far));
	add_part(buffer, size, "; ", "switch", far);
	add_part(buffer, size, "; ", "cable serial", cable->serial);
}

static bool is_plain_word(const char *text)
{
	return text && isalnum((unsigned char)text[0]) && !text[strspn(text, PLAIN_WORD)];
}

bool ticket_command(enum code code, size_t index, const struct ticket_subject *subject, char command[COMMAND_BYTES])
{
	static const struct cable unknown;
	const struct cable *cable = subject->cable ? subject->cable : &unknown;
	const struct code_info *info = &code_table[code];
	char device[80], lid[16] = "";

	if (index >= COUNT_OF(info->commands_to_try) || !info->commands_to_try[index])
		return false;
	TEXT_COPY(device, subject->port ? subject->port : "");
	if (cable->lid)
		TEXT_FORMAT(lid, "%d", cable->lid);

	/* A site check's name stands where a port's would, and has no number. */
	char *number = strrchr(device, ':');

	if (number)
		*number++ = '\0';

	const struct {
		const char *name, *value;
	} names[] = {{"NODE", subject->node}, {"DEVICE", number ? device : NULL},
		     {"PORT", number},	      {"INTERFACE", cable->interface},
		     {"ADDRESS", cable->pci}, {"LID", lid}};

	command[0] = '\0';
	for (const char *at = info->commands_to_try[index]; *at;) {
		size_t length = strspn(at, CAPITALS) ? strspn(at, CAPITALS) : strcspn(at, CAPITALS);
		char word[COMMAND_BYTES];
		const char *shown = word;

		TEXT_FORMAT(word, "%.*s", (int)length, at);
		for (size_t i = 0; i < COUNT_OF(names); i++)
			if (text_equal(word, names[i].name) && is_plain_word(names[i].value))
				shown = names[i].value;
		text_append(command, COMMAND_BYTES, "%s", shown);
		at += length;
	}
	return true;
}
