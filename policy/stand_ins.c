#include "policy/stand_ins.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "policy/address.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HEX_DIGITS "0123456789abcdefABCDEF"

enum { ALPHABET = 26, MAC_DIGITS = 12, GUID_DIGITS = 16, IPV4_AT = 12 };

size_t numbering_of(struct numbering *numbering, const char *text, size_t length)
{
	for (size_t i = 0; i < numbering->count; i++)
		if (strlen(numbering->items[i]) == length && strncmp(numbering->items[i], text, length) == 0)
			return i;
	numbering->items = memory_grow(numbering->items, numbering->count, sizeof(*numbering->items));
	numbering->items[numbering->count] = memory_check(strndup(text, length));
	return numbering->count++;
}

void numbering_free(struct numbering *numbering)
{
	while (numbering->count)
		free(numbering->items[--numbering->count]);
	free(numbering->items);
}

/* A part of one counts too, since a glob may cut a word. */
static bool is_common_word(const char *word, size_t length)
{
	static const char words[] = "mlx mthca qib hfi efa usnic bnxt re irdma qedr cxgb rxe siw hns erdma mana "
				    "ionic scif bond eth enp "
				    "ens eno np uverbs ibp ibs ibo ibx rocep roces roceo rocex iwp iws iwo iwx "
				    "opap opas opao opax rdmap rdmas";

	return length <= 1 || memmem(words, sizeof(words), word, length);
}

static void append_word(struct numbering *words, const char *word, size_t length, char *stand_in, size_t size)
{
	if (is_common_word(word, length)) {
		text_append(stand_in, size, "%.*s", (int)length, word);
		return;
	}
	/* What *stor* matches must still be found within ibstorage. */
	for (size_t i = 0; i < words->count; i++) {
		size_t known = strlen(words->items[i]);
		const char *part = known < length ? memmem(word, length, words->items[i], known) : NULL;

		if (!part)
			continue;
		append_word(words, word, (size_t)(part - word), stand_in, size);
		append_word(words, part, known, stand_in, size);
		append_word(words, part + known, length - known - (size_t)(part - word), stand_in, size);
		return;
	}

	size_t number = numbering_of(words, word, length);

	/* None starts as another does, and the first ones make no name longer than the kernel allows. */
	for (; number >= ALPHABET - 1; number -= ALPHABET - 1)
		text_append(stand_in, size, "z");
	text_append(stand_in, size, "z%c", LETTERS[number]);
}

void stand_in_name(struct numbering *words, const char *name, char *stand_in, size_t size)
{
	char lower[NAME_MAX + 1];

	TEXT_COPY(lower, name);
	stand_in[0] = '\0';
	for (const char *at = text_lower(lower); *at;) {
		size_t length = strspn(at, LETTERS), word = strcspn(at, "x") + 1;
		size_t digits = word <= length ? strspn(at + word, HEX_DIGITS) : 0;

		/* udev may name a device after its GUID: rocex0c42a10300000001. */
		if (digits == MAC_DIGITS || digits == GUID_DIGITS) {
			append_word(words, at, word, stand_in, size);
			text_append(stand_in, size, "%0*zu", (int)digits, numbering_of(words, at + word, digits));
			length = word + digits;
		} else if (length) {
			append_word(words, at, length, stand_in, size);
		} else {
			length = *at == '[' ? strcspn(at, "]") : 1;
			text_append(stand_in, size, "%.*s", (int)length, at);
		}
		at += length;
	}
	if (strcasecmp(stand_in, name) == 0)
		text_copy(stand_in, size, name);
}

/* The routable ones are set aside for benchmarks and for documentation. */
const struct subnet *stand_in_subnet(const uint8_t address[16])
{
	static const struct subnet subnets[2][2] = {
		{{"2001:db8::/33", {0x20, 0x01, 0x0d, 0xb8}, 33}, {"fe80::/64", {0xfe, 0x80}, 64}},
		{{"198.18.0.0/16", {[IPV4_AT - 2] = 0xff, 0xff, 198, 18}, 8 * IPV4_AT + 16},
		 {"169.254.0.0/17", {[IPV4_AT - 2] = 0xff, 0xff, 169, 254}, 8 * IPV4_AT + 17}},
	};

	return &subnets[gid_is_ipv4(address)][gid_is_link_local(address)];
}

static void take_stand_ins(struct port_rule *rule, struct numbering *words, struct arena *arena)
{
	int family_bits = gid_is_ipv4(rule->subnet.address) ? 8 * IPV4_AT : 0;
	char name[NAME_MAX + 1];

	/* 0.0.0.0/0 and ::/0 are no site's own. */
	if (rule->subnet.text && rule->subnet.prefix_bits > family_bits)
		rule->subnet = *stand_in_subnet(rule->subnet.address);
	if (rule->match.name) {
		stand_in_name(words, rule->match.name, name, sizeof(name));
		rule->match.name = arena_text(arena, name);
	}
}

void policy_take_stand_ins(struct policy *policy, struct numbering *words)
{
	for (struct group *group = policy->groups.items; group < policy->groups.items + policy->groups.count;
	     group++)
		for (size_t i = 0; i < group->rules.count; i++)
			take_stand_ins(&group->rules.items[i], words, &policy->arena);
}
