#include "config/binding.h"

#include <errno.h>
#include <fcntl.h>

constexpr int BINDING_VERSION = 1;

json_object *binding_from_export(const Export *export)
{
	json_object *binding = must(json_object_new_object()), *tokens = must(json_object_new_object());

	GRANT_FOREACH(grant, export)
		if (!grant->leaving)
			json_object_object_add(tokens, grant->namespace->client,
					       json_text(grant->token.text));
	json_add(binding, "version", json_object_new_int(BINDING_VERSION));
	json_add(binding, "source", json_text(export->spec.source));
	json_add(binding, "identity", json_text(export->spec.identity));
	json_add(binding, "tokens", tokens);
	json_add(binding, "losses", json_object_new_int64(export->losses));
	json_add(binding, "writer", json_text(export->writer));
	return binding;
}

int binding_read(const ExportSpec *spec, json_object **result, Error *error)
{
	AUTO_FREE char *path = binding_path(spec->name);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT)
		return 0;

	AUTO_JSON json_object *binding = fd < 0 ? nullptr : json_object_from_fd(fd);
	if (json_get_number(binding, "version") != BINDING_VERSION)
		return error_set(error, ERROR_FAILED,
				 "%s is damaged, or from a later release\nIf you remove it, clients have to "
				 "map the export anew.",
				 path);

	bool same = spec->identity && !text_after(spec->identity, IDENTITY_OF_BOOT)
			    ? text_equal(json_get_text(binding, "identity"), spec->identity)
			    : text_equal(json_get_text(binding, "source"), spec->source);
	*result = same ? TAKE(binding, nullptr) : nullptr;
	return 0;
}

const char *binding_identity(json_object *binding, const ExportSpec *spec)
{
	return json_get_text(binding, "identity") ?: spec->identity;
}

bool binding_restore_token(json_object *binding, Grant *grant)
{
	Secret token;

	if (!secret_parse(json_get_text(json_object_object_get(binding, "tokens"), grant->namespace->client),
			  &token))
		return false;
	grant->token = token;
	return true;
}

bool binding_has_token(const char *export, const Secret *token)
{
	AUTO_FREE char *path = name_check(export, &(Error){}) < 0 ? nullptr : binding_path(export);
	AUTO_JSON json_object *binding = path ? json_object_from_file(path) : nullptr;
	json_object *tokens = json_object_object_get(binding, "tokens");
	bool has = false;
	Secret known;

	if (json_object_is_type(tokens, json_type_object)) {
		json_object_object_foreach(tokens, client, text)
			has |= client && secret_parse(json_object_get_string(text), &known) &&
			       secret_matches(&known, token);
	}
	return has;
}
