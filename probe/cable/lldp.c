#include "probe/cable/lldp.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/child.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/program.h"
#include "util/trust.h"

struct question {
	const char *const *paths; /* the first that is there runs; ends with NULL */
	int64_t deadline_ms;
};

/*
 * Distributions give lldpcli to lldpd's own user, who can therefore change it. So it runs as that user and never as
 * root, which leaves whoever changed it with no rights that they lacked.
 */
static bool become_owner(const char *path, const struct stat *status, struct error *error)
{
	char folder[PATH_MAX];
	struct distrust why;

	if (!trust_is_needed() || status->st_uid == 0)
		return true;
	if (!trust_path(file_beside(path, ".", folder), &why))
		return error_set(error, "%s", why.error.text);
	if (!S_ISREG(status->st_mode) || (status->st_mode & (S_IWGRP | S_IWOTH)))
		return error_set(error, "%s: others than its owner can change it", path);

	const struct passwd *owner = getpwuid(status->st_uid);

	if (!owner || owner->pw_gid == 0)
		return error_set(error, "%s: its owner, %u, is no ordinary user", path, status->st_uid);
	return (setgroups(0, NULL) == 0 && setgid(owner->pw_gid) == 0 && setuid(status->st_uid) == 0) ||
	       error_set(error, "%s: can't run it as its owner: %s", path, strerror(errno));
}

/* An lldpd that is installed and not started is no trouble. The text loses its time, so that it is logged only
 * once. */
static void describe_failure(const char *path, const char *text, struct error *error)
{
	if (!strstr(text, "unable to connect to socket") || !strstr(text, strerror(ENOENT)))
		error_set(error, "%s failed: %s", path, strstr(text, " [") ? strstr(text, " [") + 1 : text);
}

/* Answers with an error, which is empty if all went well, and then the output. */
static void ask_in_child(void *context, int out)
{
	const struct question *question = context;
	const char *const *path = question->paths;
	char *output = memory_new(LLDP_MOST_BYTES + 1, 1);
	struct error error = {""};
	struct stat status;

	while (*path && stat(*path, &status) < 0)
		path++;
	if (*path && become_owner(*path, &status, &error)) {
		struct program_result result = program_run(
			&(struct program_request){(const char *[]){*path, "-f", "json0", "show", "neighbors", NULL},
						  .deadline_ms = question->deadline_ms, .output = output,
						  .output_size = LLDP_MOST_BYTES + 1});

		if (result.end != PROGRAM_EXITED || result.status != 0)
			describe_failure(*path, result.text, &error);
		else if (strlen(output) == LLDP_MOST_BYTES)
			error_set(&error, "%s wrote more than the limit of %d MiB", *path, LLDP_MOST_BYTES >> 20);
	}
	if (file_write_all(out, &error, sizeof(error)))
		file_write_all(out, output, strlen(output) + 1);
	free(output);
}

json_object *lldp_ask(const char *const *paths, int64_t deadline_ms, struct error *error)
{
	json_object *neighbours = NULL;
	struct child child;

	child_start(&child, ask_in_child, &(struct question){paths, deadline_ms});
	child_await(&child, 1, deadline_ms);
	if (child.length > sizeof(*error) && child.output[child.length - 1] == '\0') {
		const char *output = child.output + sizeof(*error);

		memcpy(error, child.output, sizeof(*error));
		if (!error->text[0] && output[0] && !(neighbours = lldp_parse(output)))
			error_set(error, "lldpcli wrote no list of neighbours");
	} else {
		error_set(error, "lldpcli gave no answer in time");
	}
	child_free(&child);
	return neighbours;
}

/* In json0, every element is a list of objects. */
static size_t count_of(json_object *parent, const char *key)
{
	json_object *list = json_object_object_get(parent, key);

	return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

static json_object *element(json_object *parent, const char *key, size_t index)
{
	return index < count_of(parent, key) ? json_object_array_get_idx(json_object_object_get(parent, key), index)
					     : NULL;
}

static const char *attribute(json_object *object, const char *key)
{
	json_object *value = json_object_object_get(object, key);

	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

static void copy_value(json_object *parent, const char *key, char *buffer, size_t size)
{
	text_copy(buffer, size, attribute(element(parent, key, 0), "value"));
	text_clean(text_trim(buffer));
}

json_object *lldp_parse(const char *text)
{
	json_object *root = json_tokener_parse(text);

	if (element(root, "lldp", 0))
		return root;
	json_object_put(root);
	return NULL;
}

static bool forwards_frames(json_object *chassis)
{
	for (size_t i = 0; i < count_of(chassis, "capability"); i++) {
		json_object *capability = element(chassis, "capability", i);

		if (text_list_holds("Bridge,Router", ',', attribute(capability, "type")) &&
		    json_object_get_boolean(json_object_object_get(capability, "enabled")))
			return true;
	}
	return false;
}

static struct cable told_by(json_object *neighbour)
{
	json_object *chassis = element(neighbour, "chassis", 0), *port = element(neighbour, "port", 0);
	struct cable told = {0};

	copy_value(chassis, "name", told.switch_name, sizeof(told.switch_name));
	copy_value(chassis, "id", told.switch_id, sizeof(told.switch_id));
	/* Nobody finds a switch's port by its MAC. One that sends that puts the name in the description. */
	if (text_equal(attribute(element(port, "id", 0), "type"), "mac"))
		copy_value(port, "descr", told.switch_port, sizeof(told.switch_port));
	if (!told.switch_port[0])
		copy_value(port, "id", told.switch_port, sizeof(told.switch_port));
	return told;
}

static bool find_on(json_object *list, const char *interface, bool must_forward, struct cable *told)
{
	size_t found = 0;

	for (size_t i = 0; i < count_of(list, "interface"); i++) {
		json_object *neighbour = element(list, "interface", i);

		if (text_equal(attribute(neighbour, "name"), interface) &&
		    (!must_forward || forwards_frames(element(neighbour, "chassis", 0))) && found++ == 0)
			*told = told_by(neighbour);
	}
	return found == 1 && (told->switch_name[0] || told->switch_id[0]);
}

bool lldp_find_switch(json_object *neighbours, const char *interfaces, struct cable *told)
{
	json_object *list = element(neighbours, "lldp", 0);

	for (char name[sizeof(told->interface)]; text_next_item(&interfaces, ',', name, sizeof(name));)
		if (find_on(list, name, false, told) || find_on(list, name, true, told))
			return true;
	return false;
}
