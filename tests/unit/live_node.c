#include "tests/unit/live_node.h"

#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

#include "tests/doubles/live_root.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/support.h"
#include "util/clock.h"
#include "util/file.h"

void live_node_start(void)
{
	verbs_reset(IBV_LINK_LAYER_INFINIBAND);
	scratch_empty();
	scratch_write("sys/class/infiniband/mlx5_0/ports/1/state", "4: ACTIVE\n");
	scratch_write("sys/class/infiniband/mlx5_0/ports/1/link_layer", "InfiniBand\n");
	scratch_write("sys/class/infiniband/mlx5_0/hca_type", "MT4123\n");
	live_root = scratch_folder();
}

struct quick_request live_node_request(void)
{
	return (struct quick_request){
		.node = "cn1", .job_nodes = "cn1", .state = {STATE_WRITE, scratch_folder(), "cn1"}};
}

/* The deadlines are long so that a loaded machine never turns a verdict to unknown. */
void live_node_policy(const char *group_keys)
{
	scratch_write("policy.yaml",
		      formatted("{version: 1, checks: {deadline: {quick: 60s, ucx: 60s}}, groups: ["
				"{nodes: cn1, ports: [{mtu: 4096}], %s}, {nodes: old1, ports: [{mtu: 2048}]}]}",
				group_keys));
}

struct checked live_node_check(struct quick_request request)
{
	struct quick_check check;

	/* Keeps it apart from earlier results, whose times are whole milliseconds. */
	clock_sleep_ms(2);
	quick_prepare(&check, scratch_path("policy.yaml"), request.node);
	quick_run(&check, &request);

	const struct finding *worst = findings_worst(&check.judgement.findings);
	struct checked checked = {findings_text(&check.judgement.findings),
				  formatted("%s", worst ? worst->message : ""), " ", .dapl = check.facts.dapl};

	for (size_t i = 0; i < check.variables.count; i++)
		checked.settings = formatted("%s%s=%s ", checked.settings, check.variables.items[i].name,
					     check.variables.items[i].value);
	if (check.facts.port_count)
		checked.ucx = check.facts.ports[0].ucx;
	quick_free(&check);
	return checked;
}

/* A copy, since root would refuse a library in a checkout that belongs to a user. */
const char *double_path(const char *name)
{
	char self[PATH_MAX];
	struct error error;
	size_t size;

	assert_non_null(realpath("/proc/self/exe", self));

	const char *copy = scratch_path(formatted("doubles/%s", name));
	char *content = file_read_whole(formatted("%s/doubles/%s", dirname(dirname(dirname(dirname(self)))), name),
					SIZE_MAX, &size, &error);

	if (content && access(copy, F_OK) < 0)
		assert_true(file_replace(copy, content, size, 0644, &error));
	free(content);
	return copy;
}

const char *take_log(void)
{
	char content[1024] = "", lines[1024] = "", *rest;

	file_read_start(AT_FDCWD, scratch_path("log"), content, sizeof(content) - 1);
	unlink(scratch_path("log"));
	for (char *line = strtok_r(content, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		TEXT_JOIN(lines, "; ", line);
	return formatted("%s", lines);
}
