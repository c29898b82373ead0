/* The policy's keys, their limits and their defaults. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "policy/load/collections.h"
#include "policy/load/document.h"
#include "policy/load/programs.h"
#include "policy/load/values.h"
#include "policy/policy.h"
#include "util/file.h"

#define SECONDS(count) (INT64_C(1000) * (count))
#define MINUTES(count) SECONDS(60 * (count))
#define DAYS(count) MINUTES(1440 * (count))
#define AT(type, member) .offset = offsetof(struct type, member)

enum { MOST_GROUPS = 4096, MOST_RULES = 64, MOST_EXCEPTIONS = 32768, MOST_PARTITIONS = 1024 };

const struct settings default_settings = {
	.mode = MODE_ENFORCE,
	.checks = {.allowed_levels = BIT(LEVEL_QUICK) | BIT(LEVEL_FULL),
		   .full_from_nodes = NOT_KNOWN,
		   .max_message_bytes = 1 << 20,
		   .deadline = {.quick_ms = SECONDS(3),
				.ucx_ms = SECONDS(10),
				.full_ms = SECONDS(20),
				.meet_ms = SECONDS(2)},
		   .reuse_ms = SECONDS(60),
		   .boot_grace_ms = MINUTES(5),
		   .stuck_after_ms = MINUTES(2),
		   .tcp_ports = {6830, 6861},
		   .link_test = true},
};

static const struct drain_rules default_drain = {
	.budget = {.percent = 5, .amount = NOT_KNOWN},
	.max_requeues = 3,
	.exhausted = EXHAUSTED_AUTO,
	.resume = {.passes = 3, .hold_ms = MINUTES(10)},
};

static const struct port_rule default_rule = {
	.match.port = NOT_KNOWN,
	.count = NOT_KNOWN,
	.rate_mbps = NOT_KNOWN,
	.lanes = NOT_KNOWN,
	.mtu_bytes = NOT_KNOWN,
	.pkey = NOT_KNOWN,
	.latency_ns = NOT_KNOWN,
	.bandwidth = {NOT_KNOWN, NOT_KNOWN},
};

static read_function read_format, read_device_name, read_link_layer, read_resume, read_rules, read_groups,
	read_exceptions;

static const struct key deadline_keys[] = {
	{"quick", read_duration, AT(deadlines, quick_ms), .least = 100, .most = SECONDS(60)},
	{"ucx", read_duration, AT(deadlines, ucx_ms), .least = 100, .most = SECONDS(120)},
	{"full", read_duration, AT(deadlines, full_ms), .least = 100, .most = SECONDS(300)},
	{"meet", read_duration, AT(deadlines, meet_ms), .least = 100, .most = SECONDS(60)},
	{0},
};

static const struct key checks_keys[] = {
	{"allow", read_choices, AT(checks, allowed_levels), .choices = level_names},
	{"full_from_nodes", read_count, AT(checks, full_from_nodes), .least = 1, .most = MOST_HOSTS},
	{"max_message", read_size, AT(checks, max_message_bytes)},
	{"deadline", read_section, AT(checks, deadline), .keys = deadline_keys},
	{"reuse", read_duration, AT(checks, reuse_ms), .most = DAYS(1)},
	{"boot_grace", read_duration, AT(checks, boot_grace_ms), .most = DAYS(1)},
	{"stuck_after", read_duration, AT(checks, stuck_after_ms), .least = SECONDS(1), .most = DAYS(1)},
	{"tcp_ports", read_port_span, AT(checks, tcp_ports)},
	{"link_test", read_flag, AT(checks, link_test)},
	{"neighbours", read_flag, AT(checks, neighbours)},
	{"key_file", read_file_path, AT(checks, key_file)},
	{"installer", read_text, AT(checks, installer)},
	{0},
};

static const struct key resume_keys[] = {
	{"passes", read_count, AT(resume_rule, passes), .least = 1, .most = 1000},
	{"hold", read_duration, AT(resume_rule, hold_ms), .most = DAYS(30)},
	{0},
};

static const struct key drain_keys[] = {
	{"budget", read_budget, AT(drain_rules, budget), .most = MOST_HOSTS},
	{"by", read_choice, AT(drain_rules, by), .choices = drain_by_names},
	{"max_requeues", read_count, AT(drain_rules, max_requeues), .most = 1000},
	{"exhausted", read_choice, AT(drain_rules, exhausted), .choices = exhausted_names},
	{"resume", read_resume, AT(drain_rules, resume)},
	{0},
};

static const struct key group_drain_keys[] = {
	{"budget", read_budget, AT(group_drain_rules, budget), .most = MOST_HOSTS},
	{0},
};

static const struct key spare_keys[] = {
	{"partitions", read_partitions, AT(spared_jobs, partitions), .most = MOST_PARTITIONS},
	{0},
};

static const struct key jobs_keys[] = {
	{"max_wait", read_duration, AT(job_rules, max_wait_ms), .most = DAYS(7)},
	{"spare", read_section, AT(job_rules, spare), .keys = spare_keys},
	{0},
};

static const struct key records_keys[] = {
	{"copy_to", read_folder, AT(record_rules, copy_to)},
	{0},
};

static const struct key match_keys[] = {
	{"name", read_device_name, AT(match, name)},
	{"port", read_count, AT(match, port), .least = 1, .most = 255},
	{"link_layer", read_link_layer, AT(match, link_layer)},
	{"driver", read_text_any_case, AT(match, driver)},
	{"board_id", read_text_any_case, AT(match, board_id)},
	{"pci", read_text_any_case, AT(match, pci)},
	{0},
};

static const struct key rule_keys[] = {
	{"match", read_section, AT(port_rule, match), .keys = match_keys},
	{"use", read_choice, AT(port_rule, use), .choices = use_names},
	{"fabric", read_text_any_case, AT(port_rule, fabric)},
	{"count", read_count, AT(port_rule, count), .most = 1024},
	{"rate", read_rate, AT(port_rule, rate_mbps)},
	{"width", read_width, AT(port_rule, lanes)},
	{"mtu", read_mtu, AT(port_rule, mtu_bytes)},
	{"firmware", read_firmware, AT(port_rule, firmware)},
	{"pkey", read_pkey, AT(port_rule, pkey)},
	{"ipoib", read_flag, AT(port_rule, ipoib)},
	{"bandwidth", read_bandwidth, AT(port_rule, bandwidth)},
	{"latency", read_latency, AT(port_rule, latency_ns)},
	{"subnet", read_subnet, AT(port_rule, subnet)},
	{"pfc", read_choices, AT(port_rule, pfc_priorities), .choices = priority_names},
	{"trust", read_choice, AT(port_rule, trust), .choices = trust_mode_names},
	{0},
};

static const struct key stack_keys[] = {
	{"ofed", read_versions, AT(stack_rules, ofed)},
	{"rdma_core", read_versions, AT(stack_rules, rdma_core)},
	{"modules", read_modules, AT(stack_rules, modules), .most = MOST_MODULES},
	{0},
};

static const struct key ucx_keys[] = {
	{"tls", read_transports, AT(ucx_rules, tls)},
	{"libraries", read_folders, AT(ucx_rules, libraries), .most = MOST_UCX_BUILDS},
	{0},
};

static const struct key group_keys[] = {
	{"name", read_text, AT(group, name)},
	{"nodes", read_hosts, AT(group, nodes)},
	{"mode", read_choice, AT(group, settings.mode), .choices = mode_names},
	{"checks", read_section, AT(group, settings.checks), .keys = checks_keys},
	{"drain", read_section, AT(group, drain), .keys = group_drain_keys},
	{"severity", read_severities, AT(group, settings.severity)},
	{"counters", read_counters, AT(group, settings.counters)},
	{"ports", read_rules, AT(group, rules)},
	{"gpudirect", read_flag, AT(group, gpudirect)},
	{"stack", read_section, AT(group, stack), .keys = stack_keys},
	{"ucx", read_section, AT(group, ucx), .keys = ucx_keys},
	{"export", read_choices, AT(group, consumers), .choices = consumer_names},
	{"env", read_variables, AT(group, env)},
	{"site_checks", read_site_checks, AT(group, site_checks)},
	{0},
};

static const struct key exception_keys[] = {
	{"nodes", read_hosts, AT(exception, nodes)},
	{"codes", read_codes, AT(exception, codes), .required = true},
	{"until", read_date, AT(exception, until), .required = true},
	{0},
};

/* Groups come after the settings that they inherit, and get the whole policy to inherit from. */
static const struct key policy_keys[] = {
	{"version", read_format, AT(policy, version), .required = true},
	{"mode", read_choice, AT(policy, settings.mode), .choices = mode_names},
	{"checks", read_section, AT(policy, settings.checks), .keys = checks_keys},
	{"drain", read_section, AT(policy, drain), .keys = drain_keys},
	{"jobs", read_section, AT(policy, jobs), .keys = jobs_keys},
	{"records", read_section, AT(policy, records), .keys = records_keys},
	{"cables", read_file_path, AT(policy, cables)},
	{"notify", read_program, AT(policy, notify)},
	{"severity", read_severities, AT(policy, settings.severity)},
	{"counters", read_counters, AT(policy, settings.counters)},
	{"groups", read_groups, .required = true},
	{"exceptions", read_exceptions, AT(policy, exceptions)},
	{0},
};

static void read_format(struct reader *reader, yaml_node_t *node, void *out)
{
	const char *text = reader_text(reader, node);

	*(int *)out = POLICY_FORMAT;
	if (!text_equal(text, "1") && !text_equal(text, "1.0"))
		reader_fail(reader, node, "this fabric-check reads version 1, not '%s'", text);
	reader_hash(reader, "", POLICY_FORMAT);
}

/* UCX's spellings would match no port, and so fail every node. */
static void read_device_name(struct reader *reader, yaml_node_t *node, void *out)
{
	const char **glob = out;

	read_text_any_case(reader, node, glob);
	if (strpbrk(*glob, strstr(*glob, "[[:") ? ", " : ":, "))
		reader_fail(
			reader, node,
			"'%s' is not one device's name or a glob like mlx5_[01]; a port's number goes under 'port'",
			*glob);
}

/* A misspelt link layer would match no port, and so fail every node. */
static void read_link_layer(struct reader *reader, yaml_node_t *node, void *out)
{
	static const char *const names[] = {"infiniband", "ethernet", "unknown", NULL};
	const char **glob = out;

	read_text_any_case(reader, node, glob);
	for (size_t i = 0; names[i]; i++)
		if (fnmatch(*glob, names[i], FNM_CASEFOLD) == 0)
			return;
	reader_choose(reader, node, names);
}

static void read_resume(struct reader *reader, yaml_node_t *node, void *out)
{
	static const char *const never[] = {"never", NULL};
	struct resume_rule *resume = out;

	resume->never = node->type == YAML_SCALAR_NODE;
	if (resume->never)
		reader_hash(reader, never[reader_choose(reader, node, never)], 0);
	else
		reader_mapping(reader, node, resume_keys, out);
}

static void read_item(struct reader *reader, yaml_node_t *node, size_t index, const struct key *keys, void *out)
{
	size_t mark = strlen(reader->path);

	TEXT_APPEND(reader->path, "[%zu]", index);
	/* A stray dash would otherwise be a rule for every port, or a group for every node. */
	if (node_is_null(node))
		reader_fail(reader, node, "is an empty item");
	/* An item without keys has a meaning too. */
	reader_hash(reader, "", 0);
	reader_mapping(reader, node, keys, out);
	reader_leave(reader, mark);
}

static void read_rules(struct reader *reader, yaml_node_t *node, void *out)
{
	struct port_rules *rules = out;
	yaml_node_t **items = reader_bounded_items(reader, node, MOST_RULES, &rules->count);

	reader_spend(reader, node, rules->count * sizeof(*rules->items));
	/* An empty list is not the same as none. */
	if (rules->count == 0)
		reader_hash(reader, "", 0);
	rules->items = arena_new(reader->arena, rules->count, sizeof(*rules->items));
	for (size_t i = 0; i < rules->count; i++) {
		rules->items[i] = default_rule;
		rules->items[i].line = items[i]->start_mark.line + 1;
		read_item(reader, items[i], i, rule_keys, &rules->items[i]);
	}
}

/* Nodes agree on a job's MTU without a message, so each must be able to look up the others'. */
static bool have_needed_mtus(struct reader *reader, const struct groups *groups)
{
	size_t with_job_ports = 0;

	for (size_t i = 0; i < groups->count; i++)
		with_job_ports += group_has_job_ports(&groups->items[i]);
	for (size_t i = 0; with_job_ports > 1 && i < groups->count; i++) {
		for (size_t j = 0; j < groups->items[i].rules.count; j++) {
			const struct port_rule *rule = &groups->items[i].rules.items[j];

			if (rule_serves_jobs(rule) && rule->mtu_bytes == NOT_KNOWN)
				return error_set(
					reader->error,
					"%s:%zu: groups[%zu].ports[%zu]: the key 'mtu' is missing; it is needed "
					"where more than one group has job ports, if only as mtu: auto",
					reader->file, rule->line, i, j);
		}
	}
	return true;
}

static void read_groups(struct reader *reader, yaml_node_t *node, void *out)
{
	struct policy *policy = out;
	struct groups *groups = &policy->groups;
	yaml_node_t **items = reader_bounded_items(reader, node, MOST_GROUPS, &groups->count);
	struct port_rule *implied = arena_new(reader->arena, 1, sizeof(*implied));

	*implied = default_rule;
	implied->use = USE_HEALTH;
	implied->is_implied = true;
	groups->items = arena_new(reader->arena, groups->count, sizeof(*groups->items));
	for (size_t i = 0; i < groups->count; i++) {
		char name[32];

		TEXT_FORMAT(name, "groups[%zu]", i);
		groups->items[i] = (struct group){.name = arena_text(reader->arena, name),
						  .settings = policy->settings,
						  .rules = {implied, 1},
						  .drain.budget = {NOT_KNOWN, NOT_KNOWN},
						  .consumers = BIT(CONSUMER_UCX)};
		read_item(reader, items[i], i, group_keys, &groups->items[i]);
	}
	reader->failed = reader->failed || !have_needed_mtus(reader, groups);
	for (const struct group *group = groups->items; group < groups->items + groups->count; group++)
		for (size_t i = 0; i < group->rules.count; i++)
			if (group->rules.items[i].mtu_bytes == MTU_AUTO)
				group->rules.items[i].mtu_bytes = NOT_KNOWN;
}

static void read_exceptions(struct reader *reader, yaml_node_t *node, void *out)
{
	struct exceptions *exceptions = out;

	if (node_is_null(node))
		return;

	yaml_node_t **items = reader_bounded_items(reader, node, MOST_EXCEPTIONS, &exceptions->count);

	exceptions->items = arena_new(reader->arena, exceptions->count, sizeof(*exceptions->items));
	for (size_t i = 0; i < exceptions->count; i++)
		read_item(reader, items[i], i, exception_keys, &exceptions->items[i]);
}

struct policy *policy_parse(const char *name, const char *text, size_t size, struct error *error)
{
	yaml_document_t document;

	if (!document_parse(name, text, size, &document, error))
		return NULL;

	struct policy *policy = memory_new(1, sizeof(*policy));
	struct reader reader = {.file = name, .document = &document, .arena = &policy->arena, .error = error};

	policy->drain = default_drain;
	policy->jobs.max_wait_ms = MINUTES(60);
	policy->settings = default_settings;
	for (size_t code = 0; code < CODE_COUNT; code++)
		policy->settings.severity[code] = code_table[code].severity;
	reader_mapping(&reader, yaml_document_get_root_node(&document), policy_keys, policy);
	policy->hash = reader.hash;
	if (reader.failed) {
		policy_free(policy);
		policy = NULL;
	}
	yaml_document_delete(&document);
	return policy;
}

struct policy *policy_load(const char *path, struct error *error)
{
	size_t size;
	char *text = file_read_whole(path, POLICY_MOST_BYTES, &size, error);
	struct policy *policy = text ? policy_parse(path, text, size, error) : NULL;

	free(text);
	return policy;
}

void policy_free(struct policy *policy)
{
	if (!policy)
		return;
	for (size_t i = 0; i < policy->groups.count; i++)
		hosts_free(policy->groups.items[i].nodes);
	for (size_t i = 0; i < policy->exceptions.count; i++)
		hosts_free(policy->exceptions.items[i].nodes);
	arena_free(&policy->arena);
	free(policy);
}
