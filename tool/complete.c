#include "complete.h"

#include <glob.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>

#include "client.h"

typedef struct Completion {
	const char *typed;
	char *lead; /* The start of the typed word that stays as it is, such as "--output=name,". */
	Index offered;
} Completion;

static void offer(Completion *completion, const char *text, const char *meaning)
{
	AUTO_FREE char *word = text ? text_format("%s%s", completion->lead ?: "", text) : nullptr;

	if (!word || !text_after(word, completion->typed) || index_get(&completion->offered, word))
		return;
	printf("%s\t%s\n", word, meaning ?: "");
	index_put(&completion->offered, word, word);
	word = nullptr;
}

static void offer_live(Completion *completion, const FieldTable *table, const char *key,
		       const char *meaning_key)
{
	AUTO_JSON json_object *rows = client_list(table, nullptr, &(Error){});

	for (size_t i = 0; rows && i < json_object_array_length(rows); i++) {
		json_object *row = json_object_array_get_idx(rows, i);

		offer(completion, json_get_text(row, key), json_get_text(row, meaning_key));
	}
}

static void offer_paths(Completion *completion, const char *session)
{
	AUTO_JSON json_object *rows = client_list(&path_fields, session, &(Error){});

	for (size_t i = 0; rows && i < json_object_array_length(rows); i++) {
		json_object *row = json_object_array_get_idx(rows, i);
		const char *source = json_get_text(row, "source");
		AUTO_FREE char *path = text_format("%s%s%s", source ?: "", source ? "@" : "",
						   json_get_text(row, "destination"));

		offer(completion, path, json_get_text(row, "state"));
	}
}

static void offer_files(Completion *completion)
{
	AUTO_FREE char *pattern = text_format("%s*", completion->typed);
	glob_t found;

	if (glob(pattern, GLOB_MARK, nullptr, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		offer(completion, found.gl_pathv[i], nullptr);
	globfree(&found);
}

static void offer_links(Completion *completion)
{
	struct if_nameindex *links = if_nameindex();

	for (const struct if_nameindex *link = links; link && link->if_name; link++)
		offer(completion, link->if_name, nullptr);
	if (links)
		if_freenameindex(links);
}

static void offer_for(Completion *completion, const Command *command, const char *placeholder)
{
	if (text_equal(placeholder, "DEVICE"))
		offer_live(completion, &mapping_fields, *completion->typed == '/' ? "device" : "name",
			   "state");
	else if (text_equal(placeholder, "SESSION"))
		offer_live(completion, &session_fields, "name", "role");
	else if (text_equal(placeholder, "SERVER"))
		offer_live(completion, &mapping_fields, "server", "transport");
	else if (text_equal(placeholder, "EXPORT"))
		offer_live(completion, &export_fields, "name", "source");
	else if (text_equal(placeholder, "CLIENT[,CLIENT]"))
		offer_live(completion, &namespace_fields, "name", "reason");
	else if (text_equal(placeholder, "SOURCE") || text_equal(placeholder, "FILE"))
		offer_files(completion);
	else if (text_equal(placeholder, "NETDEV"))
		offer_links(completion);
	else if (text_equal(placeholder, "PATH"))
		offer_paths(completion, command_argument(command, 0));
}

static void offer_values(Completion *completion, const Command *command, const Option *option,
			 const char *value)
{
	const char *comma =
		option == &options[OPTION_OUTPUT] ? strrchr(value, ',') ?: strchr(value, '+') : nullptr;

	completion->lead = must(strndup(completion->typed, (comma ? comma + 1 : value) - completion->typed));
	for (const char *const *choice = option->choices; choice && *choice; choice++)
		offer(completion, *choice, nullptr);
	if (option == &options[OPTION_OUTPUT] && command->verb && command->verb->table)
		FIELD_FOREACH(field, command->verb->table)
			offer(completion, field->name, field->help);
	offer_for(completion, command, option->argument);
}

static void offer_options(Completion *completion, const Verb *verb)
{
	completion->lead = text_duplicate("--");
	for (OptionId id = 0; id < OPTION_COUNT; id++)
		if (verb_takes(verb, id))
			offer(completion, options[id].name, option_help(id, verb));
}

static void offer_verbs(Completion *completion, const char *group)
{
	VERB_FOREACH(verb) {
		AUTO_FREE char *word = verb_word(verb, group);

		offer(completion, word, group || text_equal(word, verb->name) ? verb->summary : nullptr);
	}
}

/* The option that WORD names, up to any '=', if it takes a value. */
static const Option *find_option(const char *word)
{
	AUTO_FREE char *name = must(strndup(word, strcspn(word, "=")));

	for (const Option *option = options; option < options + OPTION_COUNT; option++)
		if (option->argument &&
		    (text_equal(text_after(name, "--"), option->name) ||
		     (option->letter && text_equal(name, (char[]){ '-', option->letter, 0 }))))
			return option;
	return nullptr;
}

int complete(int count, char **words)
{
	CLEANUP(command_clear) Command command = {};
	Completion completion = { .typed = count > 1 ? words[count - 1] : "" };
	const char *previous = count > 2 ? words[count - 2] : "";
	const char *equals = strchr(completion.typed, '=');
	bool required;

	command_parse(count - (count > 1), words, &command, &(Error){});

	if (find_option(previous) && !strchr(previous, '=')) {
		offer_values(&completion, &command, find_option(previous), completion.typed);
	} else if (equals && find_option(completion.typed)) {
		offer_values(&completion, &command, find_option(completion.typed), equals + 1);
	} else if (*completion.typed == '-') {
		offer_options(&completion, command.verb);
	} else if (!command.verb) {
		offer_verbs(&completion, command.group);
	} else {
		AUTO_FREE char *placeholder =
			verb_placeholder(command.verb, command.arguments.count, &required);

		offer_for(&completion, &command, placeholder);
	}

	INDEX_FOREACH(char, word, &completion.offered)
		free(word);
	index_clear(&completion.offered);
	free(completion.lead);
	return EXIT_SUCCESS;
}
