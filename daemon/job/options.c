#include "job/options.h"

#include "base/parse.h"

#define FLAG(name)                                                                                           \
	int option_read_##name(const char *text, void *options, Error *error)                                \
	{                                                                                                    \
		((JobOptions *)options)->name = text_equal(text, "true");                                    \
		return 0;                                                                                    \
	}

FLAG(force)
FLAG(all)
FLAG(forget)
FLAG(dry_run)
FLAG(prune)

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
	return max_reconnects_parse(text, &((JobOptions *)options)->settings.max_reconnects, error);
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
