/* What an admin pastes: where a port's cable runs, and a code's commands with the port's own names in them. */
#pragma once

#include "policy/finding.h"

enum { TICKET_BYTES = 512, COMMAND_BYTES = 384 };

/* "interface ib0, PCI 0000:3b:00.0, slot 4, GUID 0x0c42a10300000001, LID 17". Empty if nothing is known. */
void ticket_this_end(const struct cable *cable, char *buffer, size_t size);

/* "leaf07 (0x0002c90200400001) port 12", or as much of that as is known. */
void ticket_switch_end(const struct cable *cable, char *buffer, size_t size);

/* Both, and the serial number, on one line. */
void ticket_describe(const struct cable *cable, char *buffer, size_t size);

/* Any of these may be NULL. */
struct ticket_subject {
	const char *node, *port; /* the port as device:number */
	const struct cable *cable;
};

/*
 * One of a code's commands_to_try; false past the last. NODE, DEVICE, PORT, INTERFACE, ADDRESS and LID are filled
 * in where the value is known, and is a plain word to a shell.
 */
bool ticket_command(enum code code, size_t index, const struct ticket_subject *subject,
		    char command[COMMAND_BYTES]);
