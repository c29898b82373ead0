/* What the JSON of the report and of the history share. */
#pragma once

#include "admin/json.h"

static inline void json_add_integer(json_object *object, const char *key, int64_t number)
{
	json_add_child(object, key, json_object_new_int64(number));
}

static inline void json_add_count(json_object *object, const char *key, size_t count)
{
	json_add_integer(object, key, (int64_t)count);
}

static inline void json_add_flag(json_object *object, const char *key, bool flag)
{
	json_add_child(object, key, json_object_new_boolean(flag));
}

/* Appends an object to a list, and returns it. */
static inline json_object *json_add_item(json_object *list)
{
	json_object *item = json_object_new_object();

	json_object_array_add(list, item);
	return item;
}
