#include "admin/cli/json.h"

#include <stdio.h>

#include "policy/facts.h"

void json_add_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, text && text[0] ? json_object_new_string(text) : NULL);
}

void json_add_number(json_object *object, const char *key, int number)
{
	json_object_object_add(object, key, number == NOT_KNOWN ? NULL : json_object_new_int(number));
}

json_object *json_add_child(json_object *object, const char *key, json_object *child)
{
	json_object_object_add(object, key, child);
	return child;
}

void json_add_integer(json_object *object, const char *key, int64_t number)
{
	json_add_child(object, key, json_object_new_int64(number));
}

void json_add_time(json_object *object, const char *key, int64_t time)
{
	json_add_child(object, key, time ? json_object_new_int64(time) : NULL);
}

void json_add_count(json_object *object, const char *key, size_t count)
{
	json_add_integer(object, key, (int64_t)count);
}

void json_add_flag(json_object *object, const char *key, bool flag)
{
	json_add_child(object, key, json_object_new_boolean(flag));
}

json_object *json_add_item(json_object *list)
{
	json_object *item = json_object_new_object();

	json_object_array_add(list, item);
	return item;
}

json_object *json_of_finding(const struct finding *finding)
{
	json_object *object = json_object_new_object();

	json_add_text(object, "code", code_table[finding->code].name);
	json_add_text(object, "severity", severity_name(finding->severity));
	if (finding->port[0])
		json_add_text(object, "port", finding->port);
	json_add_child(object, "observed", json_object_new_string(finding->observed));
	json_add_child(object, "expected", json_object_new_string(finding->expected));
	json_add_text(object, "message", finding->message);
	json_add_text(object, "remedy", finding_remedy(finding));
	return object;
}

void json_write(json_object *object, FILE *out)
{
	fprintf(out, "%s\n",
		json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}

void json_print(json_object *object)
{
	json_write(object, stdout);
}
