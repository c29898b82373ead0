#include "admin/check_gpus.h"

#include "admin/cli/table.h"
#include "policy/gpudirect.h"

void check_print_gpus(const struct quick_check *check)
{
	const struct gpu_facts *gpus = &check->facts.gpus;
	struct gpu_path paths[MOST_GPUS];
	struct table table = {.columns = 4};

	if (gpus->count == 0)
		return;
	gpu_paths_find(check->group, &check->facts, &check->judgement, paths);
	putchar('\n');
	table_add_row(&table, (const char *const[]){"GPU", "NEAREST PORT", "THROUGH", "NEAR"});
	for (size_t i = 0; i < gpus->count; i++) {
		table_add(&table, "%s", gpus->items[i].pci);
		table_add(&table, "%s", paths[i].port ? paths[i].port->label : "-");
		table_add(&table, "%s", paths[i].port ? gpu_distance_name(paths[i].distance) : "-");
		table_add(&table, "%s", !paths[i].port ? "not known" : paths[i].is_near ? "yes" : "no");
	}
	table_print(&table);
}

void check_add_gpus(json_object *root, const struct quick_check *check)
{
	json_object *list = json_add_child(root, "gpus", json_object_new_array());
	struct gpu_path paths[MOST_GPUS];

	gpu_paths_find(check->group, &check->facts, &check->judgement, paths);
	for (size_t i = 0; i < check->facts.gpus.count; i++) {
		json_object *gpu = json_add_item(list);

		json_add_text(gpu, "pci", check->facts.gpus.items[i].pci);
		json_add_text(gpu, "nearest_port", paths[i].port ? paths[i].port->label : NULL);
		json_add_text(gpu, "through", gpu_distance_name(paths[i].distance));
		if (paths[i].port)
			json_add_flag(gpu, "near", paths[i].is_near);
		else
			json_add_text(gpu, "near", NULL);
	}
}
