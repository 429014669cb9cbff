#include "job/options.h"

#include "base/parse.h"

#define MAX_RECONNECTS_MAX 9999

int option_read_force(const char *text, void *options, Error *error)
{
	((JobOptions *)options)->force = text_equal(text, "true");
	return 0;
}

int option_read_all(const char *text, void *options, Error *error)
{
	((JobOptions *)options)->all = text_equal(text, "true");
	return 0;
}

int option_read_role(const char *text, void *options, Error *error)
{
	return ((JobOptions *)options)->role = parse_choice("role", text, role_names, error);
}

int option_read_policy(const char *text, void *options, Error *error)
{
	return ((JobOptions *)options)->settings.policy = parse_choice("policy", text, policy_names, error);
}

int option_read_max_reconnects(const char *text, void *options, Error *error)
{
	return parse_integer("number of reconnects", text, -1, MAX_RECONNECTS_MAX,
			     &((JobOptions *)options)->settings.max_reconnects, error);
}

int option_read_size(const char *text, void *options, Error *error)
{
	return parse_size("size", text, &((JobOptions *)options)->size, error);
}

int option_read_path(const char *text, void *options, Error *error)
{
	return path_text_parse(text, &((JobOptions *)options)->path, error);
}

int option_read_clients(const char *text, void *options, Error *error)
{
	return clients_parse(text, &((JobOptions *)options)->clients, error);
}
