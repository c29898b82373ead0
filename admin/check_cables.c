#include "admin/check_cables.h"

#include <time.h>

#include "admin/cli/incident_json.h"
#include "admin/cli/table.h"
#include "util/array.h"

void cable_add_json(json_object *object, const struct cable *cable)
{
	json_add_ticket_facts(object, cable);
	json_add_text(object, "gid", cable->gid);
	json_add_text(object, "ip", cable->ip);
	json_add_time(object, "learnt", cable->learnt);
}

void commands_add_json(json_object *object, enum code code, const struct ticket_subject *subject)
{
	json_object *list = json_add_child(object, "commands", json_object_new_array());
	char command[COMMAND_BYTES];

	for (size_t i = 0; ticket_command(code, i, subject, command); i++)
		json_object_array_add(list, json_object_new_string(command));
}

static void print_line(int indent, int column, const char *title, const char *text)
{
	if (text[0])
		printf("%*s%-*s%s\n", indent, "", column - indent, title, text);
}

void cable_print(const struct cable *cable, int indent, int column)
{
	char text[TICKET_BYTES], date[32];
	struct tm utc;

	ticket_this_end(cable, text, sizeof(text));
	print_line(indent, column, "port:", text);
	ticket_switch_end(cable, text, sizeof(text));
	if (text[0] && cable->learnt && gmtime_r(&(time_t){cable->learnt}, &utc) &&
	    strftime(date, sizeof(date), "%Y-%m-%d %H:%M UTC", &utc))
		TEXT_APPEND(text, ", as of %s", date);
	print_line(indent, column, "switch:", text);
	print_line(indent, column, "serial:", cable->serial);
}

void commands_print(const char *title, int column, enum code code, const struct ticket_subject *subject)
{
	char command[COMMAND_BYTES];

	for (size_t i = 0; ticket_command(code, i, subject, command); i++)
		print_line(0, column, i ? "" : title, command);
}

static void add_row(struct table *table, const char *port, const struct cable *cable)
{
	char lid[16] = "";

	if (!cable->interface[0] && !cable->hardware_address[0] && !cable->learnt)
		return;
	if (cable->lid)
		TEXT_FORMAT(lid, "%d", cable->lid);
	table_add_row(table,
		      (const char *[]){port, cable->interface, cable->pci, cable->slot, cable->hardware_address,
				       lid, cable->switch_name[0] ? cable->switch_name : cable->switch_id,
				       cable->switch_port, cable->serial});
}

void cables_print_table(const struct node_facts *facts, bool lists_gone_ports)
{
	static const char *const heads[] = {"CABLE OF", "INTERFACE", "PCI",	 "SLOT",  "GUID OR MAC",
					    "LID",	"SWITCH",    "ITS PORT", "SERIAL"};
	struct table table = {.columns = COUNT_OF(heads)};

	table_add_row(&table, heads);
	for (size_t i = 0; i < facts->port_count; i++)
		add_row(&table, facts->ports[i].label, &facts->ports[i].cable);
	for (size_t i = 0; lists_gone_ports && i < facts->gone_count; i++) {
		char label[sizeof(facts->gone_ports[i].port) + 8];

		TEXT_FORMAT(label, "%s (gone)", facts->gone_ports[i].port);
		add_row(&table, label, &facts->gone_ports[i].cable);
	}
	if (table.count == table.columns) {
		table_free(&table);
		return;
	}
	putchar('\n');
	table_print(&table);
}
