/* Whether an ordinary user can open a device, judged from its files' modes. */
#include "probe/access.h"

#include <sys/stat.h>
#include <unistd.h>

#include "policy/checks.h"
#include "tests/unit/support.h"

#define FOLDER "dev/infiniband"
#define OWN FOLDER "/uverbs1"

static void a_device_is_closed_unless_others_or_a_group_of_users_may_open_it(NO_STATE)
{
	static const struct {
		const char *path;
		mode_t mode;
		bool is_of_roots_group;
		const char *closed;
	} rows[] = {
		{OWN, 0666, false, ""},	   {OWN, 0600, false, "/" OWN}, {OWN, 0644, false, "/" OWN},
		{OWN, 0660, false, ""},	   {OWN, 0660, true, "/" OWN},	{FOLDER, 0700, false, "/" FOLDER},
		{FOLDER, 0711, false, ""}, {FOLDER, 0750, false, ""},	{FOLDER "/uverbs0", 0600, false, ""},
	};

	foreach (rows) {
		struct device_facts device = {.name = "mlx5_0"};
		struct sysfs sysfs;

		scratch_empty();
		scratch_write("sys/class/infiniband_verbs/uverbs0/ibdev", "mlx5_1\n");
		scratch_write("sys/class/infiniband_verbs/uverbs1/ibdev", "mlx5_0\n");
		scratch_write(FOLDER "/uverbs0", "");
		scratch_write(OWN, "");
		chmod(scratch_path(FOLDER), 0755);
		chmod(scratch_path(OWN), 0666);
		chmod(scratch_path(row->path), row->mode);
		/* Only root can give a file to root's group. */
		if (chown(scratch_path(row->path), geteuid(), row->is_of_roots_group ? 0 : getegid() + !getegid()) <
		    0)
			continue;
		assert_true(sysfs_open(&sysfs, scratch_folder()));
		access_read(&sysfs, &device);
		sysfs_close(&sysfs);
		expect_text(formatted("%s %o", row->path, row->mode), device.closed_file, row->closed);
	}
}

static void only_a_job_port_must_be_open_to_users(NO_STATE)
{
	static const char *const rows[][2] = {{"job", "fail device-access mlx5_0:1"}, {"health", ""}};
	struct port_facts port = healthy_port("mlx5_0", 1);

	TEXT_COPY(port.device.closed_file, "/" OWN);
	foreach (rows) {
		struct findings findings = {0};

		port_check(group_from(formatted("ports: [{use: %s}]", (*row)[0]))->rules.items, &port, &findings);
		expect_text((*row)[0], findings_text(&findings), (*row)[1]);
		findings_free(&findings);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_device_is_closed_unless_others_or_a_group_of_users_may_open_it),
		TEST(only_a_job_port_must_be_open_to_users),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
