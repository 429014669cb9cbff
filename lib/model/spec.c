#include "model/spec.h"

#include <ctype.h>
#include <string.h>

#include "base/parse.h"

constexpr int POLL_QUEUES_MAX = 4096;
constexpr int MAX_RECONNECTS_MAX = 9999;

const char *const transport_names[] = { "rnbd", nullptr };
const char *const access_names[] = { "rw", "ro", "migration", nullptr };
const char *const policy_names[] = { "min-inflight", "round-robin", "min-latency", nullptr };
const char *const role_names[] = { "client", "server", nullptr };

static const int default_ports[TRANSPORT_COUNT] = { [TRANSPORT_RNBD] = 1234 };

int name_check(const char *name, Error *error)
{
	const char *fault = nullptr;

	if (text_check_word("name", name, MAPPING_NAME_MAX, error) < 0)
		return -1;

	/* udev would replace any other character, and so make a link with another name. */
	for (const unsigned char *c = (const unsigned char *)name; *c; c++)
		if (*c < 0x80 && !isalnum(*c) && !strchr("#+-.:=@_", *c))
			return error_set(error, ERROR_INVALID,
					 "the name '%s' contains '%c'\nUse --name with letters, digits and "
					 "#+-.:=@_ only.",
					 name, *c);

	if (strstr(name, ".."))
		fault = "contains '..'";
	else if (name[0] == '.' || name[0] == '-')
		fault = "starts with a dot or a dash";
	else if (text_is_number(text_after(name, "rnbd")))
		fault = "looks like one of the kernel's own device names";
	if (fault)
		return error_set(error, ERROR_INVALID, "the name '%s' %s\nChoose another with --name.", name,
				 fault);
	return 0;
}

static int read_name(const char *text, void *target, Error *error)
{
	MappingSpec *spec = target;

	spec->name = text_duplicate(text);
	return name_check(text, error);
}

static int read_server(const char *text, void *target, Error *error)
{
	MappingSpec *spec = target;

	return host_text_parse("server", text, &spec->server, error);
}

static int read_remote(const char *text, void *target, Error *error)
{
	MappingSpec *spec = target;

	if (text_check_word("remote path", text, REMOTE_MAX, error) < 0)
		return -1;
	if (strstr(text, ".."))
		return error_set(
			error, ERROR_INVALID,
			"the remote path '%s' contains '..', which servers refuse\nUse the direct path.",
			text);
	if (!*spec_default_name(text))
		return error_set(
			error, ERROR_INVALID,
			"the remote path '%s' ends in a slash\nName a block device, not a directory.", text);
	spec->remote = text_duplicate(text);
	return 0;
}

static int read_session(const char *text, void *target, Error *error)
{
	MappingSpec *spec = target;

	if (text_check_word("session name", text, SESSION_NAME_MAX, error) < 0)
		return -1;
	if (strpbrk(text, "./"))
		return error_set(
			error, ERROR_INVALID,
			"the session name '%s' contains '%c', which the driver refuses\nUse '-' instead.",
			text, *strpbrk(text, "./"));
	spec->session = text_duplicate(text);
	return 0;
}

static int read_path(const char *text, void *target, Error *error)
{
	MappingSpec *spec = target;
	AUTO_FREE char *path = nullptr;

	if (path_text_parse(text, &path, error) < 0)
		return -1;
	if (!text_list_contains(&spec->paths, path))
		text_list_add(&spec->paths, path);

	AUTO_FREE char *all = text_list_join(&spec->paths, " ");
	if (spec->paths.count > PATHS_MAX || strlen(all) > PATHS_TEXT_MAX)
		return error_set(error, ERROR_INVALID,
				 "there are too many paths\nUse at most %d, in %d bytes.", PATHS_MAX,
				 PATHS_TEXT_MAX);
	return 0;
}

static int read_access(const char *text, void *target, Error *error)
{
	MappingSpec *spec = target;

	spec->access = parse_choice("access mode", text, access_names, error);
	return spec->access;
}

static int read_policy(const char *text, void *target, Error *error)
{
	MappingSpec *spec = target;

	return spec->settings.policy = parse_choice("policy", text, policy_names, error);
}

int max_reconnects_parse(const char *text, int *count, Error *error)
{
	return parse_integer("number of reconnects", text, -1, MAX_RECONNECTS_MAX, count, error);
}

static int read_max_reconnects(const char *text, void *target, Error *error)
{
	return max_reconnects_parse(text, &((MappingSpec *)target)->settings.max_reconnects, error);
}

static int read_hold(const char *text, void *target, Error *error)
{
	MappingSpec *spec = target;

	spec->has_hold = true;
	return parse_duration("hold", text, &spec->hold, error);
}

static int read_tuned(const char *text, void *target, Error *error)
{
	return ((MappingSpec *)target)->tuned = text_equal(text, "true");
}

static int read_transport(const char *text, void *target, Error *error)
{
	return parse_choice("transport", text, transport_names, error);
}

static int read_port(const char *text, void *target, Error *error)
{
	MappingSpec *spec = target;

	return parse_integer("port", text, 1, UINT16_MAX, &spec->port, error);
}

static int read_poll_queues(const char *text, void *target, Error *error)
{
	MappingSpec *spec = target;

	return parse_integer("number of poll queues", text, 0, POLL_QUEUES_MAX, &spec->poll_queues, error);
}

static const Key keys[] = {
	{ "name", KEY_TEXT, read_name },           { "server", KEY_TEXT, read_server },
	{ "remote", KEY_TEXT, read_remote },       { "session", KEY_TEXT, read_session },
	{ "paths", KEY_LIST, read_path },          { "access", KEY_TEXT, read_access },
	{ "policy", KEY_TEXT, read_policy },       { "max_reconnects", KEY_NUMBER, read_max_reconnects },
	{ "transport", KEY_TEXT, read_transport }, { "hold", KEY_NUMBER, read_hold },
	{ "port", KEY_NUMBER, read_port },         { "poll_queues", KEY_NUMBER, read_poll_queues },
	{ "tuned", KEY_FLAG, read_tuned },         {},
};

int spec_from_json(json_object *json, MappingSpec *spec, Error *error)
{
	*spec = (MappingSpec){ .access = ACCESS_DEFAULT, .settings = SESSION_SETTINGS_UNSET };

	if (json_read_keys(json, keys, spec, error) < 0)
		return -1;
	if (!spec->server || !spec->remote)
		return error_set(error, ERROR_INVALID, "'%s' is missing", spec->server ? "remote" : "server");
	if (spec->hold && spec->poll_queues)
		return error_set(error, ERROR_INVALID,
				 "polling does not reach through the layer that holds I/O\nLeave out --hold "
				 "or --poll-queues.");
	return spec->name ? 0 : read_name(spec_default_name(spec->remote), spec, error);
}

bool settings_update(SessionSettings *settings, const SessionSettings *changes)
{
	SessionSettings before = *settings;

	if (changes->policy != POLICY_UNSET)
		settings->policy = changes->policy;
	if (changes->max_reconnects != MAX_RECONNECTS_UNSET)
		settings->max_reconnects = changes->max_reconnects;
	return settings->policy != before.policy || settings->max_reconnects != before.max_reconnects;
}

void settings_to_json(const SessionSettings *settings, json_object *json)
{
	if (settings->policy != POLICY_UNSET)
		json_add(json, "policy", json_text(policy_names[settings->policy]));
	if (settings->max_reconnects != MAX_RECONNECTS_UNSET)
		json_add(json, "max_reconnects", json_object_new_int(settings->max_reconnects));
}

json_object *spec_to_json(const MappingSpec *spec)
{
	json_object *json = must(json_object_new_object());

	json_add(json, "name", json_text(spec->name));
	json_add(json, "server", json_text(spec->server));
	json_add(json, "remote", json_text(spec->remote));
	if (spec->session)
		json_add(json, "session", json_text(spec->session));
	if (spec->paths.count > 0)
		json_add(json, "paths", json_text_list(&spec->paths));
	if (spec->access != ACCESS_DEFAULT)
		json_add(json, "access", json_text(access_names[spec->access]));
	settings_to_json(&spec->settings, json);
	if (spec->has_hold)
		json_add(json, "hold", json_text(DURATION_TEXT(spec->hold)));
	if (spec->port)
		json_add(json, "port", json_object_new_int(spec->port));
	if (spec->poll_queues)
		json_add(json, "poll_queues", json_object_new_int(spec->poll_queues));
	if (spec->tuned)
		json_add(json, "tuned", json_object_new_boolean(true));
	return json;
}

void spec_clear(MappingSpec *spec)
{
	free(spec->name);
	free(spec->server);
	free(spec->remote);
	free(spec->session);
	text_list_clear(&spec->paths);
	*spec = (MappingSpec){};
}

int spec_port(const MappingSpec *spec)
{
	return spec->port ?: default_ports[spec->transport];
}

static char *fit_for_driver(char *session)
{
	for (char *c = session; *c; c++)
		if (strchr(".:/", *c))
			*c = '-';
	return session;
}

char *session_name_join(const char *client, const char *server)
{
	return fit_for_driver(text_format("%s@%s", client, server));
}

char *spec_session_name(const MappingSpec *spec, const char *usual)
{
	/* A device with poll queues cannot share its session. */
	if (!spec->session && spec->poll_queues)
		return fit_for_driver(text_format("%s-%s", usual, spec->name));
	return text_duplicate(spec->session ?: usual);
}

unsigned access_writers(Access access)
{
	return access == ACCESS_MIGRATION ? 2 : access != ACCESS_RO;
}

char *ticket_format(const char *export, const Secret *token)
{
	return text_format("%s~%s", export, token->text);
}

Secret ticket_split(char *path)
{
	char *mark = strrchr(path, '~');
	Secret token = {};

	if (mark && secret_parse(mark + 1, &token))
		*mark = '\0';
	return token;
}

int device_text_check(const char *device, Error *error)
{
	const char *kernel_name = text_after(device, "/dev/") ?: device;

	if (text_is_number(text_after(kernel_name, "rnbd") ?: text_after(device, "/dev/dm-")))
		return 0;
	if (name_check(text_after(device, LINK_DIRECTORY "/") ?: device, error) == 0)
		return 0;
	return error_set(error, ERROR_INVALID,
			 "%.*s\nGive NAME, " LINK_DIRECTORY "/NAME, rnbdN or /dev/rnbdN.",
			 error_cause_length(error), error->text);
}

const char *spec_default_name(const char *remote)
{
	const char *slash = strrchr(remote, '/');

	return slash ? slash + 1 : remote;
}

bool name_is_partition_of(const char *name, const char *disk)
{
	const char *suffix = text_after(name, disk);

	return suffix && text_is_number(text_after(suffix, "-part"));
}
