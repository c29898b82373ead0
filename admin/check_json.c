#include <json-c/json.h>
#include <stdio.h>

#include "admin/check_view.h"

enum { CHECK_JSON_FORMAT = 1 };

static void add_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, text && text[0] ? json_object_new_string(text) : NULL);
}

/* A device's bytes need not be UTF-8, which JSON must be. */
static void add_device_text(json_object *object, const char *key, const char *text)
{
	char clean[256];

	TEXT_COPY(clean, text);
	add_text(object, key, text_clean(clean));
}

static void add_number(json_object *object, const char *key, int number)
{
	json_object_object_add(object, key, number == NOT_KNOWN ? NULL : json_object_new_int(number));
}

static json_object *add_child(json_object *object, const char *key, json_object *child)
{
	json_object_object_add(object, key, child);
	return child;
}

static json_object *finding_json(const struct finding *finding)
{
	json_object *object = json_object_new_object();

	add_text(object, "code", code_table[finding->code].name);
	add_text(object, "severity", severity_name(finding->severity));
	if (finding->port[0])
		add_text(object, "port", finding->port);
	add_child(object, "observed", json_object_new_string(finding->observed));
	add_child(object, "expected", json_object_new_string(finding->expected));
	add_text(object, "message", finding->message);
	add_text(object, "remedy", finding_remedy(finding));
	return object;
}

static json_object *port_json(const struct port_facts *port, const struct port_judgement *judged)
{
	json_object *object = json_object_new_object();

	add_text(object, "port", port->label);
	add_text(object, "use", port_role_name(judged));
	add_text(object, "link_layer", link_layer_name(port->link_layer));
	add_text(object, "state", port->link_known ? port_state_name(port->link.state) : NULL);
	add_number(object, "rate_mbps", port->link_known ? port->link.rate_mbps : NOT_KNOWN);
	add_number(object, "lanes", port->link_known ? port->link.lanes : NOT_KNOWN);
	add_number(object, "mtu", port_mtu_bytes(port));
	add_device_text(object, "driver", port->device.driver);
	add_device_text(object, "pci", port->device.pci);
	add_device_text(object, "board_id", port->device.board_id);
	add_device_text(object, "firmware", port->device.firmware);
	add_text(object, "loopback", loopback_name(port));
	add_text(object, "ucx", proof_name(&port->ucx));
	add_child(object, "ucx_reused", json_object_new_boolean(port->ucx.is_reused));
	return object;
}

void check_print_json(const struct check_view *view)
{
	const struct quick_check *check = view->check;
	json_object *root = json_object_new_object(), *part;

	add_number(root, "format", CHECK_JSON_FORMAT);
	add_text(root, "node", view->node);
	add_text(root, "verdict", verdict_name(findings_verdict(&check->judgement.findings)));
	add_text(root, "group", check->group ? check->group->name : NULL);
	add_text(root, "mode", check->policy ? mode_names[check->settings->mode] : NULL);
	part = add_child(root, "findings", json_object_new_array());
	for (size_t i = 0; i < check->judgement.findings.count; i++)
		json_object_array_add(part, finding_json(&check->judgement.findings.items[i]));
	part = add_child(root, "ports", json_object_new_array());
	for (size_t i = 0; i < check->facts.port_count; i++)
		json_object_array_add(part, port_json(&check->facts.ports[i], &check->judgement.ports[i]));
	add_text(root, "dapl", proof_name(&check->facts.dapl.proof));
	part = add_child(root, "not_run", json_object_new_array());
	for (size_t i = 0; i < view->not_run.count; i++)
		json_object_array_add(part, json_object_new_string(view->not_run.items[i]));
	part = add_child(root, "env", json_object_new_object());
	for (size_t i = 0; i < check->variables.count; i++)
		add_text(part, check->variables.items[i].name, check->variables.items[i].value);
	puts(json_object_to_json_string_ext(root, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(root);
}
