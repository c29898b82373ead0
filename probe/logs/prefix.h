/* What libraries and launchers put before a message, and stack in any order. It all speaks of the reporter. */
#pragma once

#include "policy/logs/evidence.h"

/* The host that is named last, and its length; or the lead itself, and 0. */
const char *prefix_find_host(const char *lead, size_t *length);

/* At those levels UCX also prints the failures that it expects, and goes on from. */
bool prefix_is_for_debugging(const char *lead);

/* Fills in the host, pid, rank, task and address that are there. */
void prefix_read_reporter(const char *lead, struct log_evidence *evidence);

void prefix_read_time(const char *lead, struct log_evidence *evidence);
