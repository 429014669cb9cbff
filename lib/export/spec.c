#include "export/spec.h"

#include <string.h>

#include "base/parse.h"

static int client_parse(const char *text, char **canonical, Error *error)
{
	Subnet subnet;

	if (!strchr(text, '/'))
		return host_text_parse("client", text, canonical, error);
	if (!subnet_parse(text, &subnet))
		return error_set(error, ERROR_INVALID,
				 "'%s' is not a subnet\nWrite it like 192.0.2.0/24 or 2001:db8::/64.",
				 SHOWN(text));

	Address first = subnet_first(&subnet);
	if (!address_equal(&first, &subnet.address))
		return error_set(
			error, ERROR_INVALID,
			"'%s' could mean one host or its subnet\nUse %s for the host, or %s/%u for all.",
			text, ADDRESS_TEXT(&subnet.address), ADDRESS_TEXT(&first), subnet.prefix);
	*canonical = text_format("%s/%u", ADDRESS_TEXT(&first), subnet.prefix);
	return 0;
}

int clients_parse(const char *text, TextList *clients, Error *error)
{
	AUTO_FREE char *copy = text_duplicate(text);
	char *rest = copy;

	for (const char *part; (part = strsep(&rest, ","));) {
		AUTO_FREE char *client = nullptr;

		if (client_parse(part + (part != copy ? strspn(part, " ") : 0), &client, error) < 0)
			return -1;
		if (!text_list_contains(clients, client))
			text_list_add(clients, client);
		if (clients->count > EXPORT_CLIENTS_MAX)
			return error_set(error, ERROR_INVALID,
					 "there are more than %d clients\nName their subnet instead.",
					 EXPORT_CLIENTS_MAX);
	}
	return 0;
}

static int read_name(const char *text, void *target, Error *error)
{
	((ExportSpec *)target)->name = text_duplicate(text);
	return name_check(text, error);
}

static int read_source(const char *text, void *target, Error *error)
{
	AUTO_FREE char *escaped = text_escape(text);

	if (strlen(text) > SOURCE_MAX)
		return error_set(error, ERROR_INVALID, "the source is too long: %zu bytes\nUse at most %d.",
				 strlen(text), SOURCE_MAX);
	if (!text_equal(escaped, text))
		return error_set(
			error, ERROR_INVALID,
			"the source '%s' contains a control character or is not UTF-8\nName it by a link.",
			SHOWN(text));
	if (*text != '/')
		return error_set(error, ERROR_INVALID,
				 "the source '%s' is not an absolute path\nStart it with a slash.",
				 SHOWN(text));
	((ExportSpec *)target)->source = text_duplicate(text);
	return 0;
}

static int read_clients(const char *text, void *target, Error *error)
{
	return clients_parse(text, &((ExportSpec *)target)->clients, error);
}

static int read_access(const char *text, void *target, Error *error)
{
	return ((ExportSpec *)target)->access = parse_choice("access mode", text, access_names, error);
}

static int read_identity(const char *text, void *target, Error *error)
{
	if (strlen(text) >= IDENTITY_SIZE || !strchr(text, ':'))
		return error_set(error, ERROR_INVALID,
				 "'%s' is not an identity\nCopy it from 'rnbd-tool export list -o "
				 "name,identity', or leave it out.",
				 SHOWN(text));
	((ExportSpec *)target)->identity = text_duplicate(text);
	return 0;
}

static int read_transport(const char *text, void *target, Error *error)
{
	return parse_choice("transport", text, transport_names, error);
}

static int read_bare(const char *text, void *target, Error *error)
{
	((ExportSpec *)target)->bare = text_equal(text, "true");
	return 0;
}

static const Key keys[] = {
	{ "name", KEY_TEXT, read_name },           { "source", KEY_TEXT, read_source },
	{ "clients", KEY_LIST, read_clients },     { "access", KEY_TEXT, read_access },
	{ "bare", KEY_FLAG, read_bare },           { "identity", KEY_TEXT, read_identity },
	{ "transport", KEY_TEXT, read_transport }, {},
};

int export_spec_check_clients(const ExportSpec *spec, size_t client_count, Error *error)
{
	for (size_t i = 0; spec->bare && i < spec->clients.count; i++)
		if (strchr(spec->clients.items[i], '/'))
			return error_set(error, ERROR_INVALID,
					 "a client without rnbdd needs a session name, and a subnet gives "
					 "none\nName each host.");

	if (spec->bare && spec->access != ACCESS_RO && client_count > access_writers(spec->access))
		return error_set(error, ERROR_UNSAFE,
				 "clients without rnbdd cannot take turns at writing\n"
				 "Export it to one of them, to two with --access migration, or to all with "
				 "--access ro.");
	return 0;
}

int export_spec_from_json(json_object *json, ExportSpec *spec, Error *error)
{
	*spec = (ExportSpec){};

	if (json_read_keys(json, keys, spec, error) < 0)
		return -1;
	if (!spec->source)
		return error_set(error, ERROR_INVALID, "'source' is missing");
	if (!spec->name && read_name(spec_default_name(spec->source), spec, error) < 0)
		return -1;
	return export_spec_check_clients(spec, spec->clients.count, error);
}

json_object *export_spec_to_json(const ExportSpec *spec)
{
	json_object *json = must(json_object_new_object());

	json_add(json, "name", json_text(spec->name));
	json_add(json, "source", json_text(spec->source));
	json_add(json, "clients", json_text_list(&spec->clients));
	if (spec->access != ACCESS_RW)
		json_add(json, "access", json_text(access_names[spec->access]));
	if (spec->bare)
		json_add(json, "bare", json_object_new_boolean(true));
	return json;
}

void export_spec_clear(ExportSpec *spec)
{
	free(spec->name);
	free(spec->source);
	free(spec->identity);
	text_list_clear(&spec->clients);
	*spec = (ExportSpec){};
}
