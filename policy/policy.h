/* A loaded fleet policy. A number that the file leaves out is NOT_KNOWN, a text NULL, a list empty. */
#pragma once

#include "policy/facts.h"
#include "policy/finding.h"
#include "policy/hosts.h"
#include "policy/site_checks.h"
#include "policy/version.h"
#include "util/memory.h"

#define DEFAULT_POLICY_PATH "/etc/fabric-check/policy.yaml"

enum { POLICY_FORMAT = 1, POLICY_MOST_MIB = 4, POLICY_MOST_BYTES = POLICY_MOST_MIB << 20, MOST_UCX_BUILDS = 16 };

/* The full check goes to this many times checks.max_message. */
enum { FULL_MESSAGE_FACTOR = 4 };

enum mode { MODE_OFF, MODE_OBSERVE, MODE_EXPORT, MODE_ENFORCE };
enum level { LEVEL_OFF, LEVEL_QUICK, LEVEL_FULL };
enum exhausted { EXHAUSTED_HOLD, EXHAUSTED_CANCEL, EXHAUSTED_RUN, EXHAUSTED_AUTO };
enum drain_by { DRAIN_BY_NODE, DRAIN_BY_WATCH };
enum port_use { USE_JOB, USE_HEALTH, USE_IGNORE, USE_BOTH };
enum trust_mode { TRUST_ANY, TRUST_PCP, TRUST_DSCP };

/* The values of `export`. Each has its row, NAME_consumer, in policy/export/NAME.c. */
#define CONSUMERS(X) X(UCX, ucx) X(OPENMPI, openmpi) X(DAPL, dapl) X(LIBFABRIC, libfabric) X(NCCL, nccl)
#define AS_CONSUMER_NUMBER(upper, name) CONSUMER_##upper,
enum { CONSUMERS(AS_CONSUMER_NUMBER) CONSUMER_COUNT };

#define BIT(number) (1U << (number))

/* Each ends with NULL, and is in the order of its enum. */
extern const char *const mode_names[], *const level_names[], *const exhausted_names[],
								     *const use_names[], *const consumer_names[];
extern const char *const trust_mode_names[], *const priority_names[];
extern const char *const drain_by_names[];

struct checks {
	unsigned allowed_levels;
	int full_from_nodes;
	int64_t max_message_bytes;
	struct deadlines {
		int64_t quick_ms, ucx_ms, full_ms, meet_ms;
	} deadline;
	int64_t reuse_ms, boot_grace_ms, stuck_after_ms;
	struct port_span {
		int first, last;
	} tcp_ports;
	bool link_test, neighbours;
	const char *key_file;
	const char *installer; /* the account that may own a middleware; or NULL */
};

struct counter_limits {
	struct counter_limit {
		const char *name;
		int64_t growth, period_ms;
	} * items;
	size_t count;
};

/* What a group may override. */
struct settings {
	enum mode mode;
	struct checks checks;
	enum severity severity[CODE_COUNT];
	struct counter_limits counters;
};

/* A share of something, or an amount of it. */
struct portion {
	double percent; /* NOT_KNOWN where it is an amount */
	int amount;
};

struct drain_rules {
	struct portion budget;
	int max_requeues;
	enum exhausted exhausted;
	enum drain_by by;
	struct resume_rule {
		bool never;
		int passes;
		int64_t hold_ms;
	} resume;
};

struct job_rules {
	int64_t max_wait_ms;
	struct spared_jobs {
		struct texts partitions;
	} spare;
};

struct match {
	const char *name, *link_layer, *driver, *board_id, *pci;
	int port;
};

struct firmware_rules {
	struct firmware_rule {
		const char *board_id; /* a glob */
		struct texts versions;
	} * items;
	size_t count;
};

/* IPv4 is held in its mapped form, as GIDs hold it. */
struct subnet {
	const char *text;
	uint8_t address[16];
	int prefix_bits;
};

struct port_rule {
	struct match match;
	enum port_use use;
	const char *fabric;
	int count, rate_mbps, lanes, mtu_bytes, pkey, latency_ns;
	struct firmware_rules firmware;
	bool ipoib;
	struct portion bandwidth; /* an amount is in Mb/s */
	struct subnet subnet;
	unsigned pfc_priorities; /* a bit for each */
	enum trust_mode trust;
	size_t line;
	/* It stands for a `ports` that is left out. Jobs don't get its ports, and only one that has worked must. */
	bool is_implied;
};

struct site_variables {
	struct site_variable {
		const char *name;
		const char *value; /* NULL drops the variable */
	} * items;
	size_t count;
};

struct group {
	const char *name;
	struct hosts *nodes; /* NULL: every node */
	struct settings settings;
	struct group_drain_rules {
		struct portion budget; /* both NOT_KNOWN where it has none */
	} drain;
	struct port_rules {
		struct port_rule *items;
		size_t count;
	} rules;
	struct stack_rules {
		struct texts ofed, rdma_core, modules;
	} stack;
	struct ucx_rules {
		struct texts tls, libraries;
	} ucx;
	unsigned consumers;
	bool gpudirect;
	struct site_variables env;
	struct site_checks site_checks;
};

struct exception {
	struct hosts *nodes;
	bool codes[CODE_COUNT];
	int until; /* the last day on which it holds, as YYYYMMDD */
};

struct policy {
	int version;
	struct settings settings;
	struct drain_rules drain;
	struct job_rules jobs;
	struct record_rules {
		const char *copy_to;
	} records;
	const char *cables;  /* the path of the site's map */
	const char **notify; /* a program and its arguments */
	struct groups {
		struct group *items;
		size_t count;
	} groups;
	struct exceptions {
		struct exception *items;
		size_t count;
	} exceptions;
	uint64_t hash; /* of its values, not of its text */
	struct arena arena;
};

extern const struct settings default_settings;

/* NULL on failure; the error gives file, line and key. */
struct policy *policy_load(const char *path, struct error *error);
struct policy *policy_parse(const char *name, const char *text, size_t size, struct error *error);
void policy_free(struct policy *policy);

/* The first group that holds the node, or NULL. */
const struct group *policy_group_of(const struct policy *policy, const char *node);
bool group_has_job_ports(const struct group *group);

/* Whether jobs get the rule's ports, and whether every job needs them, as for storage. */
bool rule_serves_jobs(const struct port_rule *rule);
bool rule_concerns_every_job(const struct port_rule *rule);

/* Within the grace after a boot. An uptime that is not known is not. */
bool checks_take_as_booting(const struct checks *checks, int64_t uptime_ms);

/* The severities in force on a node on a day (YYYYMMDD): its group's, less what is excepted. */
struct severities {
	enum severity of[CODE_COUNT];
};

struct severities policy_severities(const struct policy *policy, const struct group *group, const char *node,
				    int today);

/* Gives findings the site's severities and drops the ignored. One that could not be judged stays unknown. */
void severities_apply(const struct severities *severities, struct findings *findings);
