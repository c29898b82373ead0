#include "util/fields.h"

#include <endian.h>
#include <string.h>

enum { NAMES_BYTES = 128 };

/* One walk through the table serves both ways, so that they can't disagree. */
struct cursor {
	char *at;
	size_t left;
	bool is_reading;
};

static bool move_bytes(struct cursor *cursor, void *bytes, size_t size)
{
	if (size > cursor->left)
		return false;
	if (bytes)
		memcpy(cursor->is_reading ? bytes : cursor->at, cursor->is_reading ? cursor->at : bytes, size);
	cursor->at += size;
	cursor->left -= size;
	return true;
}

static bool move_text(struct cursor *cursor, char *text, size_t size)
{
	const char *received = cursor->at;

	if (!cursor->is_reading)
		return move_bytes(cursor, text, strnlen(text, size - 1)) && move_bytes(cursor, &(char){0}, 1);
	if (!move_bytes(cursor, NULL, strnlen(received, cursor->left) + 1))
		return false;
	text_copy(text, size, received);
	text_clean(text);
	return true;
}

static int64_t load(const void *member, size_t size, bool is_signed)
{
	if (size == sizeof(int32_t))
		return is_signed ? (int64_t)(*(const int32_t *)member) : *(const uint32_t *)member;
	return size == 1   ? *(const uint8_t *)member
	       : size == 2 ? *(const uint16_t *)member
			   : *(const int64_t *)member;
}

static void store(void *member, size_t size, int64_t number)
{
	memcpy(member, (char *)&number + (BYTE_ORDER == BIG_ENDIAN ? sizeof(number) - size : 0), size);
}

static bool move_number(struct cursor *cursor, const struct field *field, void *member, size_t size)
{
	uint64_t bytes = cursor->is_reading ? 0 : htole64((uint64_t)load(member, size, field->least < 0));
	bool has_moved = move_bytes(cursor, &bytes, sizeof(bytes));
	int64_t number = (int64_t)le64toh(bytes);

	if (!cursor->is_reading || !has_moved)
		return has_moved;
	store(member, size, number);
	return number >= field->least && number <= field->most;
}

static bool move_names(struct cursor *cursor, const struct field *field, void *member)
{
	bool is_set = field->type == FIELD_NAME_SET;
	int64_t value = !cursor->is_reading ? load(member, field->size, false) : is_set ? 0 : field->most;
	char names[NAMES_BYTES] = "";

	for (unsigned i = 0; !cursor->is_reading && i < field->most; i++)
		if ((is_set ? value >> i & 1 : value == i) && field->name_of(i))
			TEXT_JOIN(names, " ", field->name_of(i));
	if (!move_text(cursor, names, sizeof(names)))
		return false;
	for (unsigned i = 0; cursor->is_reading && i < field->most; i++)
		if (field->name_of(i) && text_list_holds(names, ' ', field->name_of(i)))
			value = is_set ? value | INT64_C(1) << i : i;
	if (cursor->is_reading)
		store(member, field->size, value);
	return true;
}

static bool move_fields(struct cursor *cursor, const struct field *field, char *structure)
{
	bool is_sound = true;

	for (; is_sound && field->type != FIELD_END; field++) {
		char *member = structure + field->offset;
		int64_t count = field->most;

		if (field->type == FIELD_NUMBER) {
			is_sound = move_number(cursor, field, member, field->size);
		} else if (field->type == FIELD_TEXT) {
			is_sound = move_text(cursor, member, field->size);
		} else if (field->type == FIELD_BYTES) {
			is_sound = move_bytes(cursor, member, field->size);
		} else if (field->type != FIELD_LIST) {
			is_sound = move_names(cursor, field, member);
		} else if (field->count_offset != SIZE_MAX) {
			is_sound = move_number(cursor, field, structure + field->count_offset, sizeof(uint32_t));
			count = is_sound ? load(structure + field->count_offset, sizeof(uint32_t), false) : 0;
		}
		for (int64_t i = 0; field->items && is_sound && i < count && i < field->most; i++)
			is_sound = move_fields(cursor, field->items, member + (size_t)i * field->size);
	}
	return is_sound;
}

size_t fields_write(const struct field *fields, const void *structure, void *bytes, size_t room)
{
	struct cursor cursor = {bytes, room, false};

	return move_fields(&cursor, fields, (char *)structure) ? room - cursor.left : 0;
}

bool fields_read(const struct field *fields, const void *bytes, size_t length, void *structure)
{
	struct cursor cursor = {(char *)bytes, length, true};

	return move_fields(&cursor, fields, structure) && cursor.left == 0;
}
