/* Asks libfabric what it offers. It reads its settings once, and installs signal handlers, so use a fresh child. */
#pragma once

#include <stdint.h>

#include "policy/facts.h"

/* The start of libfabric's structures, as every release from 1.5 on has them. It only ever appends. */
struct fabric_offer {
	struct fabric_offer *next;
	uint64_t caps, mode;
	uint32_t address_format;
	size_t source_length, destination_length;
	void *source, *destination, *handle, *transmit, *receive;
	struct fabric_endpoint {
		int type;
	} * endpoint;
	struct fabric_domain {
		void *handle;
		const char *name;
	} * domain;
	struct fabric_fabric {
		void *handle;
		const char *name, *provider;
	} * fabric;
};

/* Looks in `folders`, a library path that may be NULL, and otherwise leaves it to the loader. */
void libfabric_find(const char *folders, char *path, size_t size);

/* Writes a struct probe_result, then the lines that policy/offers.h describes. */
void libfabric_list_offers(const char *path, int out);
