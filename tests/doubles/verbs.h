/*
 * Stands in for libibverbs: devices that are all alike, whose RC queue pairs copy real bytes.
 *
 * It is strict. What the manual pages forbid fails with EINVAL, and what would fail on a wire ends in the
 * completion that hardware gives. Either way `refusal` says why.
 */
#pragma once

#include <infiniband/verbs.h>
#include <stdbool.h>

enum { VERBS_TABLE_SIZE = 8, VERBS_MOST_DEVICES = 8 };

enum verbs_fault {
	FAULT_NONE,
	FAULT_CORRUPT, /* flips a bit of the last byte */
	FAULT_NO_DATA, /* completes, but moves nothing */
	FAULT_ERROR_COMPLETION,
	FAULT_NO_COMPLETION,
};

struct verbs_double {
	/* The hardware. */
	bool has_provider, has_rc;
	enum ibv_transport_type transport;
	int device_count;		 /* from mlx5_0 on */
	uint8_t port_number, port_count; /* the first, and how many each device has */
	struct ibv_port_attr port;
	uint16_t pkeys[VERBS_TABLE_SIZE];
	union ibv_gid gids[VERBS_TABLE_SIZE];
	bool has_cable; /* WRITEs reach other processes, and only those meet the trouble */
	struct verbs_efa {
		bool is_present;
		bool is_cut_off; /* by its security group */
		unsigned remote_access;
	} efa;

	/* What goes wrong. */
	const char *failing_call, *hanging_call;
	int failing_errno;
	struct verbs_trouble {
		enum verbs_fault fault;
		enum ibv_wr_opcode opcode;
		uint32_t from_bytes;
		int times;
	} trouble;

	void (*on_call)(const char *call);

	/* What was seen. */
	_Atomic int opens, live_objects;
	_Atomic unsigned last_access; /* of a memory region */
	_Atomic uint64_t bytes_moved;
	const char *refusal; /* the first */
	char transfers[512]; /* "SEND 1, READ 4097", where there is only one port */
};

/* In memory that children share. */
extern struct verbs_double *verbs;

/* A healthy mlx5_0:1. RoCE has its only GID at index 3. */
void verbs_reset(uint8_t link_layer);

/* The same device with SRD in place of RC, and with READ and WRITE as that access says. */
void verbs_become_efa(unsigned remote_access);

/* What this process has written over the cable. */
extern int64_t verbs_bytes_across;
