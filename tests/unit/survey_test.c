#include "policy/match.h"
#include "probe/survey.h"
#include "tests/unit/support.h"

static void add_card(const char *name, const char *pci, const char *link_layer)
{
	scratch_write(formatted("sys/class/infiniband/%s/ports/1/link_layer", name), link_layer);
	scratch_link(formatted("sys/class/infiniband/%s/device", name), formatted("../../../devices/%s", pci));
	scratch_path(formatted("sys/devices/%s/", pci));
}

/* The ports that a rule with this match owns. */
static const char *ports_matching(const char *match)
{
	const struct group *group = group_from(formatted("ports: [{match: {%s}}]", match));
	struct node_facts facts = {0};
	struct sysfs sysfs;
	char labels[256] = "";

	assert_true(sysfs_open(&sysfs, scratch_folder()));
	survey_ports(&sysfs, group, &facts);
	sysfs_close(&sysfs);
	for (size_t i = 0; i < facts.port_count; i++)
		if (match_owner(group, &facts.ports[i]))
			TEXT_JOIN(labels, " ", facts.ports[i].label);
	free(facts.ports);
	return formatted("%s", labels);
}

static void lists_ports_in_natural_order_with_their_link_layer(NO_STATE)
{
	add_card("mlx5_10", "0000:10:00.0", "InfiniBand\n");
	add_card("mlx5_2", "0000:20:00.0", "InfiniBand");
	add_card("rdmap144s27", "0000:90:1b.0", "Unknown\n");
	scratch_write("sys/class/infiniband/mlx5_2/ports/2/link_layer", "Ethernet\n");
	scratch_write("sys/class/infiniband/mthca0/ports/1/link_layer", "InfiniBand\n");
	scratch_link("sys/class/infiniband/scif0", "dangling");
	assert_string_equal(ports_matching(""), "mlx5_2:1 mlx5_2:2 mlx5_10:1 mthca0:1 rdmap144s27:1");
	assert_string_equal(ports_matching("link_layer: infiniband"), "mlx5_2:1 mlx5_10:1 mthca0:1");
	assert_string_equal(ports_matching("link_layer: ethernet"), "mlx5_2:2");
	assert_string_equal(ports_matching("pci: '0000:10:*'"), "mlx5_10:1");
}

static void knows_the_driver_by_its_link_and_never_by_the_name(NO_STATE)
{
	add_card("ibp129s0f0", "0000:81:00.0", "InfiniBand\n");
	scratch_link("sys/devices/0000:81:00.0/driver", "../../bus/pci/drivers/mlx5_core");
	add_card("mlx5_0", "0000:82:00.0", "InfiniBand\n");
	scratch_link("sys/devices/0000:82:00.0/driver", "../../bus/pci/drivers/hfi1");
	assert_string_equal(ports_matching("driver: mlx5*"), "ibp129s0f0:1");
}

static void a_virtual_function_of_a_local_card_needs_naming(NO_STATE)
{
	add_card("mlx5_0", "0000:10:00.0", "InfiniBand\n");
	add_card("mlx5_1", "0000:10:00.1", "InfiniBand\n");
	scratch_link("sys/devices/0000:10:00.1/physfn", "../0000:10:00.0");
	assert_string_equal(ports_matching("link_layer: infiniband"), "mlx5_0:1");
	assert_string_equal(ports_matching("name: mlx5_*"), "mlx5_0:1 mlx5_1:1");
	assert_string_equal(ports_matching("pci: '0000:10:00.1'"), "mlx5_1:1");
}

static void the_functions_that_manage_nvswitches_need_naming(NO_STATE)
{
	for (int function = 0; function < 4; function++)
		add_card(formatted("mlx5_%d", function), formatted("0000:05:00.%d", function), "InfiniBand\n");
	add_card("mlx5_4", "0000:18:00.0", "InfiniBand\n");
	assert_string_equal(ports_matching(""), "mlx5_0:1 mlx5_1:1 mlx5_2:1 mlx5_3:1 mlx5_4:1");
	scratch_write("sys/devices/0000:05:00.1/vpd", "\x82 SMDL=SW_MNG");
	assert_string_equal(ports_matching(""), "mlx5_4:1");
	assert_string_equal(ports_matching("name: mlx5_0"), "mlx5_0:1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(lists_ports_in_natural_order_with_their_link_layer),
		TEST(knows_the_driver_by_its_link_and_never_by_the_name),
		TEST(a_virtual_function_of_a_local_card_needs_naming),
		TEST(the_functions_that_manage_nvswitches_need_naming),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
