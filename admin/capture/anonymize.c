/* Goes through a capture's paths, links and files, and gives each name and address its stand-in. */
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "admin/capture/addresses.h"
#include "admin/capture/cables.h"
#include "admin/capture/excerpt.h"
#include "admin/capture/mounts.h"
#include "admin/capture/node_place.h"
#include "admin/capture/routes.h"
#include "admin/capture/tree.h"
#include "admin/cli/complain.h"
#include "check/collect.h"
#include "policy/match.h"
#include "policy/stand_ins.h"
#include "probe/roce.h"
#include "record/cables.h"
#include "util/array.h"
#include "util/clock.h"

struct anonymizer {
	struct addresses addresses;
	struct names devices, interfaces;
	struct numbering words, interface_numbers, entry_names;
	const struct group *group; /* NULL without a policy, or if the node is in none */
	struct node_facts facts;
	const char *path; /* of the entry in hand, as it was */
};

static bool names_hold(const struct names *names, const char *name)
{
	for (size_t i = 0; i < names->count; i++)
		if (text_equal(names->items[i], name))
			return true;
	return false;
}

static void write_device(struct anonymizer *anonymizer, const char *name, FILE *out)
{
	char stand_in[NAME_MAX + 1];

	stand_in_name(&anonymizer->words, name, stand_in, sizeof(stand_in));
	fputs(stand_in, out);
}

static void write_interface(struct anonymizer *anonymizer, const char *name, FILE *out)
{
	fprintf(out, "net%zu", numbering_of(&anonymizer->interface_numbers, name, strlen(name)));
}

/* A site that builds its own kernel may sign it. */
static void write_release(const char *release, FILE *out)
{
	fprintf(out, "%lu-0", strtoul(release, NULL, 10));
}

static void rewrite_path(struct anonymizer *anonymizer, const char *text, FILE *out)
{
	char part[NAME_MAX + 1], above[NAME_MAX + 1] = "..";

	while (text_next_item(&text, '/', part, sizeof(part))) {
		bool ends_a_climb = !*text && text_equal(above, "..");

		if (text_equal(above, "net") || (ends_a_climb && names_hold(&anonymizer->interfaces, part)))
			write_interface(anonymizer, part, out);
		else if (text_equal(above, "infiniband"))
			write_device(anonymizer, part, out);
		else if (text_equal(above, "modules"))
			write_release(part, out);
		else
			fputs(part, out);
		fputs(*text ? "/" : "", out);
		TEXT_COPY(above, part);
	}
}

static void rewrite_gid(struct anonymizer *anonymizer, const char *text, FILE *out)
{
	const struct port_rule *rule = NULL;
	char folder[NAME_MAX + 32];

	for (size_t i = 0; i < anonymizer->facts.port_count && !rule; i++) {
		const struct port_facts *port = &anonymizer->facts.ports[i];

		TEXT_FORMAT(folder, "/%s/ports/%d/gids/", port->device.name, port->number);
		if (strstr(anonymizer->path, folder))
			rule = match_owner(anonymizer->group, port);
	}
	addresses_write_gid(&anonymizer->addresses, text, rule ? &rule->subnet : NULL, out);
}

static void rewrite_hex(struct anonymizer *anonymizer, const char *text, FILE *out)
{
	addresses_write_hex(&anonymizer->addresses, text, out);
}

static const char *trimmed(char name[NAME_MAX + 1], const char *text)
{
	text_copy(name, NAME_MAX + 1, text);
	return text_trim(name);
}

static void rewrite_device(struct anonymizer *anonymizer, const char *text, FILE *out)
{
	write_device(anonymizer, trimmed((char[NAME_MAX + 1]){0}, text), out);
}

static void rewrite_interface(struct anonymizer *anonymizer, const char *text, FILE *out)
{
	if (text[strspn(text, " \t\r\n")])
		write_interface(anonymizer, trimmed((char[NAME_MAX + 1]){0}, text), out);
}

static void rewrite_release(struct anonymizer *anonymizer, const char *text, FILE *out)
{
	(void)anonymizer;
	write_release(text, out);
}

/* Each line starts with an interface. */
static void rewrite_first_words(struct anonymizer *anonymizer, const char *text, FILE *out)
{
	for (char line[NAME_MAX + 1], *rest; text_next_item(&text, '\n', rest = line, sizeof(line));) {
		write_interface(anonymizer, strsep(&rest, " "), out);
		fprintf(out, " %s\n", rest ? rest : "");
	}
}

/* Only that an interface has a card matters, and a virtual machine's is named by a GUID. */
static void rewrite_card(struct anonymizer *anonymizer, const char *text, FILE *out)
{
	(void)anonymizer, (void)text;
	fputs("card", out);
}

/* Each line starts with a port, or with a word that has no colon. */
static void rewrite_mounts(struct anonymizer *anonymizer, const char *text, FILE *out)
{
	for (char line[NAME_MAX + 1]; text_next_item(&text, '\n', line, sizeof(line));) {
		char *colon = strrchr(line, ':');

		if (colon) {
			*colon = '\0';
			write_device(anonymizer, line, out);
		}
		fprintf(out, "%s%s\n", colon ? ":" : "", colon ? colon + 1 : line);
	}
}

/* Of the provider, only its kind matters. A host's name becomes an interface that is absent, as a check takes it.
 */
static void write_dat_entry(void *context, const struct dat_entry *entry, FILE *out)
{
	struct anonymizer *anonymizer = context;
	bool uses_rdma_cm = dat_entry_uses_rdma_cm(entry);
	const char *kind = strstr(entry->library, "libdaploscm") ? "oscm" : "oucm";

	fprintf(out, "entry%zu u%u.%u %sthreadsafe default libdapl%s.so.2 dapl.2.0 \"",
		numbering_of(&anonymizer->entry_names, entry->name, strlen(entry->name)), entry->major,
		entry->minor, entry->is_thread_safe ? "" : "non", uses_rdma_cm ? "ofa" : kind);
	if (uses_rdma_cm && !addresses_write_ipv4(&anonymizer->addresses, entry->device, out))
		write_interface(anonymizer, entry->device, out);
	if (!uses_rdma_cm)
		write_device(anonymizer, names_hold(&anonymizer->devices, entry->device) ? entry->device : "absent",
			     out);
	fprintf(out, " %d\" \"\"", entry->port);
}

/* One that is past the limit has been blanked already, and must stay so large. */
static void rewrite_dat_conf(struct anonymizer *anonymizer, const char *text, FILE *out)
{
	if (text[strspn(text, " ")])
		excerpt_dat_conf(text, write_dat_entry, anonymizer, out);
	else
		fputs(text, out);
}

static void rewrite_cables(struct anonymizer *anonymizer, const char *text, FILE *out)
{
	cables_write_anonymized(
		&(struct stand_ins){&anonymizer->addresses, &anonymizer->words, &anonymizer->interface_numbers},
		text, out);
}

typedef void rewriter(struct anonymizer *anonymizer, const char *text, FILE *out);

/* NULL for a file that holds neither a name nor an address. */
static rewriter *rewriter_for(const struct tree_entry *entry)
{
	static const struct {
		const char *glob;
		rewriter *rewrite;
	} table[] = {
		{"sys/bus/pci/slots/*", NULL},
		{"*/gids/*", rewrite_gid},
		{"*_guid", rewrite_hex},
		{"*/address", rewrite_hex},
		{"*/ibdev", rewrite_device},
		{"*/ndevs/*", rewrite_interface},
		{"*/parent", rewrite_interface},
		{"*/osrelease", rewrite_release},
		{"*/dat.conf", rewrite_dat_conf},
		{ROUTES_FILE, rewrite_first_words},
		{MOUNTS_FILE, rewrite_mounts},
		{ROCE_FILE, rewrite_first_words},
		{CABLES_CAPTURE_FILE, rewrite_cables},
	};

	if (S_ISLNK(entry->mode) && fnmatch("*/net/+([!/])/device", entry->path, FNM_EXTMATCH) == 0 &&
	    !strchr(entry->content, '/'))
		return rewrite_card;
	if (S_ISLNK(entry->mode))
		return text_equal(basename(entry->path), "master") ? rewrite_interface : rewrite_path;
	for (size_t i = 0; S_ISREG(entry->mode) && i < COUNT_OF(table); i++)
		if (fnmatch(table[i].glob, entry->path, 0) == 0)
			return table[i].rewrite;
	return NULL;
}

static char *rewritten(struct tree *tree, struct anonymizer *anonymizer, rewriter *rewrite, const char *text)
{
	char *result = NULL;
	size_t size;
	FILE *out = memory_check(open_memstream(&result, &size));

	rewrite(anonymizer, text, out);
	fclose(out);

	char *kept = arena_text(&tree->arena, memory_check(result));

	free(result);
	return kept;
}

/* Interfaces keep their order, since a check takes the first of several that would do. */
static void list_names(const struct tree *tree, struct anonymizer *anonymizer)
{
	for (const struct tree_entry *entry = tree->entries; entry < tree->entries + tree->count; entry++) {
		if (fnmatch("sys/class/infiniband/*", entry->path, FNM_PATHNAME) == 0)
			names_add(&anonymizer->devices, basename(entry->path));
		if (fnmatch("sys/class/net/*", entry->path, FNM_PATHNAME) == 0)
			names_add(&anonymizer->interfaces, basename(entry->path));
	}
	for (size_t i = 0; i < anonymizer->interfaces.count; i++)
		numbering_of(&anonymizer->interface_numbers, anonymizer->interfaces.items[i],
			     strlen(anonymizer->interfaces.items[i]));
}

/* The rules as they are now, which policy_take_stand_ins leaves alone, and the ports that they may own. */
static void learn_owners(struct anonymizer *anonymizer, const struct group *group, const char *sysroot,
			 struct arena *arena)
{
	struct group *copy = memcpy(arena_new(arena, 1, sizeof(*group)), group, sizeof(*group));
	struct collection collection = {.group = copy,
					.sysroot = sysroot,
					.state.access = STATE_NONE,
					.started_ms = clock_now_ms(),
					.deadline_ms = clock_now_ms() + group->settings.checks.deadline.quick_ms,
					.opens_no_device = true};

	copy->rules.items = arena_new(arena, group->rules.count, sizeof(*group->rules.items));
	for (size_t i = 0; i < group->rules.count; i++)
		copy->rules.items[i] = group->rules.items[i];
	anonymizer->group = copy;
	collect_facts(&collection, &anonymizer->facts);
}

/* A glob that cuts into one of the site's words, like r?il0, has no stand-in that matches the same. */
static bool globs_match_as_before(struct anonymizer *anonymizer, const struct group *changed)
{
	char name[NAME_MAX + 1];

	for (size_t i = 0; i < anonymizer->devices.count; i++) {
		const char *device = anonymizer->devices.items[i];

		stand_in_name(&anonymizer->words, device, name, sizeof(name));
		for (size_t j = 0; j < changed->rules.count; j++) {
			const char *glob = anonymizer->group->rules.items[j].match.name;

			if (glob_matches(glob, device) == glob_matches(changed->rules.items[j].match.name, name))
				continue;
			complain("'%s' tells %s by parts of a word, and so will judge this capture otherwise", glob,
				 device);
			return false;
		}
	}
	return true;
}

static void rewrite_entries(struct tree *tree, struct anonymizer *anonymizer)
{
	/* Backwards, so that the GIDs in sys come before etc/dat.conf, which may repeat them. */
	for (size_t i = tree->count; i-- > 0;) {
		struct tree_entry *entry = &tree->entries[i];
		rewriter *rewrite = rewriter_for(entry);

		anonymizer->path = entry->path;
		if (rewrite) {
			entry->content = rewritten(tree, anonymizer, rewrite, entry->content);
			entry->size = strlen(entry->content);
		}
		if (!text_equal(entry->path, ROUTES_FILE))
			entry->path = rewritten(tree, anonymizer, rewrite_path, entry->path);
	}
}

/* Without the policy's own words, a rule may not find a device under its stand-in. */
static void tell_of_renamed_devices(struct anonymizer *anonymizer)
{
	for (size_t i = 0; i < anonymizer->devices.count; i++) {
		const char *device = anonymizer->devices.items[i];
		char name[NAME_MAX + 1];

		stand_in_name(&anonymizer->words, device, name, sizeof(name));
		if (!text_equal(name, device))
			complain("%s gets another name, so a rule that names it may miss it; give --policy",
				 device);
	}
}

bool tree_anonymize(struct tree *tree, const char *sysroot, const char *node, struct policy *policy)
{
	const struct group *group = policy ? policy_group_of(policy, node) : NULL;
	const char *place = policy ? node_place_of(policy, node, &tree->arena) : "";
	struct anonymizer anonymizer = {0};

	for (size_t i = 0; i < tree->count; i++)
		if (text_equal(tree->entries[i].path, STAND_INS_FILE))
			return true;
	list_names(tree, &anonymizer);
	if (group)
		learn_owners(&anonymizer, group, sysroot, &tree->arena);
	if (policy)
		policy_take_stand_ins(policy, &anonymizer.words);

	bool is_faithful = !group || globs_match_as_before(&anonymizer, group);

	if (!group)
		tell_of_renamed_devices(&anonymizer);
	rewrite_entries(tree, &anonymizer);
	tree->entries = memory_grow(tree->entries, tree->count, sizeof(*tree->entries));
	tree->entries[tree->count++] =
		(struct tree_entry){STAND_INS_FILE, (char *)place, strlen(place), .mode = S_IFREG | 0644};
	free(anonymizer.addresses.seen);
	free(anonymizer.facts.ports);
	names_free(&anonymizer.devices);
	names_free(&anonymizer.interfaces);
	numbering_free(&anonymizer.words);
	numbering_free(&anonymizer.interface_numbers);
	numbering_free(&anonymizer.entry_names);
	return is_faithful;
}
