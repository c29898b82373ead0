/* Cables and commands, as `check` and `explain` show them. */
#pragma once

#include "admin/cli/json.h"
#include "policy/facts.h"
#include "policy/ticket.h"

/* The keys are those of a record's port. */
void cable_add_json(json_object *object, const struct cable *cable);
void commands_add_json(json_object *object, enum code code, const struct ticket_subject *subject);

/* The lines of a ticket, for what is known. Each is `indent` spaces, a title, and its text from `column` on. */
void cable_print(const struct cable *cable, int indent, int column);
void commands_print(const char *title, int column, enum code code, const struct ticket_subject *subject);

/* A row for each port of which more is known than its PCI address. */
void cables_print_table(const struct node_facts *facts, bool lists_gone_ports);
