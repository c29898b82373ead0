/* DAPL's registry, dat.conf, read by the rules of libdat's own parser; and which of its entries fit a port. */
#pragma once

#include "policy/facts.h"
#include "util/memory.h"

/* libdat looks in its build's folder first, which Red Hat sets to /etc/rdma. */
#define DAT_CONF_PLACES "/etc/rdma/dat.conf", "/etc/dat.conf"

struct dat_entry {
	const char *line; /* as written */
	const char *name, *library;
	unsigned major, minor;
	bool is_thread_safe;
	const char *device; /* a verbs device, or for the cma provider an interface, an address or a host */
	int port;
};

struct dat_conf {
	struct dat_entry *entries; /* those that libdat would load, in the file's order */
	size_t count;
	size_t first_bad_line; /* 0 if libdat would refuse none */
	bool has_windows_form; /* CRLF or a byte order mark, which libdat can't read, though we do */
	struct arena arena;    /* holds all of it */
};

void dat_conf_parse(const char *text, struct dat_conf *conf);

bool dat_entry_uses_rdma_cm(const struct dat_entry *entry);
bool dat_entry_fits(const struct dat_entry *entry, const struct port_facts *port);
