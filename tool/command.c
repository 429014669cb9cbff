#include "command.h"

#include <getopt.h>
#include <string.h>

/* What getopt_long() returns for an option that has no letter. */
constexpr int FIRST_LONG_CODE = 256;
constexpr int CODE_POSITIONAL = 1;

const char *command_option(const Command *command, OptionId option)
{
	return command->values[option].count > 0 ? command->values[option].items[0] : nullptr;
}

const char *command_argument(const Command *command, size_t position)
{
	return position < command->arguments.count ? command->arguments.items[position] : nullptr;
}

void command_clear(Command *command)
{
	text_list_clear(&command->arguments);
	for (OptionId option = 0; option < OPTION_COUNT; option++)
		text_list_clear(&command->values[option]);
}

bool verb_takes(const Verb *verb, OptionId option)
{
	OptionSet taken = WITH(JSON) | WITH(HELP) | (verb ? verb->options : WITH(VERSION));

	if (verb && verb->force)
		taken |= WITH(FORCE);
	return (taken >> option) & 1;
}

char *verb_word(const Verb *verb, const char *group)
{
	const char *word = group ? text_after(text_after(verb->name, group) ?: "", " ") : verb->name;

	return word ? must(strndup(word, strcspn(word, " "))) : nullptr;
}

char *verb_placeholder(const Verb *verb, size_t position, bool *required)
{
	const char *word = verb->arguments;
	bool repeated = false;

	for (; position > 0 && !repeated; position--) {
		size_t length = strcspn(word, " ");

		repeated = memchr(word, '.', length) != nullptr;
		word += repeated ? 0 : length + (word[length] == ' ');
	}
	*required = *word && *word != '[' && !repeated;
	word += *word == '[';
	return *word ? must(strndup(word, strcspn(word, " ]."))) : nullptr;
}

static int usage_error(const Command *command, const Suggestion *suggestion, Error *error)
{
	const char *topic = command->verb ? command->verb->name : command->group;

	return error_set(error, ERROR_INVALID, "%s\n%sSee 'rnbd-tool %s%s--help'.", error->text,
			 suggestion ? DID_YOU_MEAN(suggestion) : "", topic ?: "", topic ? " " : "");
}

static int unknown_option(const Command *command, const char *word, Error *error)
{
	AUTO_FREE char *typed = must(strndup(word, strcspn(word, "=")));
	CLEANUP(text_list_clear) TextList known = {};
	Suggestion suggestion = { .word = typed };

	for (OptionId option = 0; option < OPTION_COUNT; option++)
		if (verb_takes(command->verb, option)) {
			AUTO_FREE char *spelled = text_format("--%s", options[option].name);

			text_list_add(&known, spelled);
			suggestion_consider(&suggestion, known.items[known.count - 1]);
		}
	if (text_list_contains(&known, typed)) {
		error_set(error, ERROR_INVALID, "%s %s", typed,
			  strchr(word, '=') ? "takes no value" : "needs a value");
		return usage_error(command, nullptr, error);
	}
	error_set(error, ERROR_INVALID, "%s has no option %s",
		  command->verb ? command->verb->name : "rnbd-tool", SHOWN(typed));
	return usage_error(command, &suggestion, error);
}

static int unknown_verb(const Command *command, const char *word, Error *error)
{
	CLEANUP(text_list_clear) TextList known = {};
	Suggestion suggestion = { .word = word };

	VERB_FOREACH(verb) {
		AUTO_FREE char *candidate = verb_word(verb, command->group);

		if (candidate) {
			text_list_add(&known, candidate);
			suggestion_consider(&suggestion, known.items[known.count - 1]);
		}
	}
	error_set(error, ERROR_INVALID, "there is no command '%s%s%s'", command->group ?: "",
		  command->group ? " " : "", SHOWN(word));
	return usage_error(command, &suggestion, error);
}

/* The first words name the verb, and the rest are its arguments. */
static bool take_word(Command *command, const char *word)
{
	if (command->verb) {
		text_list_add(&command->arguments, word);
		return true;
	}
	if (!command->group && text_equal(word, "help")) {
		text_list_add(&command->values[OPTION_HELP], "");
		return true;
	}
	VERB_FOREACH(verb) {
		AUTO_FREE char *candidate = verb_word(verb, command->group);

		if (!text_equal(candidate, word))
			continue;
		if (command->group || text_equal(verb->name, word))
			command->verb = verb;
		else
			command->group = word;
		return true;
	}
	return false;
}

static void describe_options(struct option table[static OPTION_COUNT + 1], char *letters)
{
	letters = stpcpy(letters, "-");
	for (OptionId id = 0; id < OPTION_COUNT; id++) {
		const Option *option = &options[id];

		table[id] = (struct option){ option->name, option->argument ? required_argument : no_argument,
					     nullptr, option->letter ?: FIRST_LONG_CODE + (int)id };
		if (option->letter) {
			*letters++ = option->letter;
			letters = stpcpy(letters, option->argument ? ":" : "");
		}
	}
}

/* Goes on past a mistake, so that a later --json still counts. */
static int read_words(int count, char **words, Command *command, Error *error)
{
	struct option table[OPTION_COUNT + 1] = {};
	char letters[2 * OPTION_COUNT + 2];
	const char *bad_option = nullptr, *bad_verb = nullptr;

	describe_options(table, letters);
	opterr = optind = 0;
	for (int code, at = 1; (code = getopt_long(count, words, letters, table, nullptr)) != -1;
	     at = optind) {
		OptionId id = 0;

		while (id < OPTION_COUNT && table[id].val != code)
			id++;
		if (id < OPTION_COUNT)
			text_list_add(&command->values[id], optarg ?: "");
		else if (code != CODE_POSITIONAL)
			bad_option = bad_option ?: words[at];
		else if (!bad_verb && !take_word(command, optarg))
			bad_verb = optarg;
	}
	for (; optind < count && !bad_verb; optind++)
		bad_verb = take_word(command, words[optind]) ? nullptr : words[optind];

	if (bad_verb)
		return unknown_verb(command, bad_verb, error);
	return bad_option ? unknown_option(command, bad_option, error) : 0;
}

static int check_utf8(const TextList *words, Error *error)
{
	for (size_t i = 0; i < words->count; i++)
		if (!text_is_utf8(words->items[i]))
			return error_set(error, ERROR_INVALID,
					 "'%s' contains bytes that are not UTF-8\nSpell it in UTF-8.",
					 SHOWN(words->items[i]));
	return 0;
}

static int check_options(const Command *command, Error *error)
{
	for (OptionId id = 0; id < OPTION_COUNT; id++) {
		const TextList *values = &command->values[id];
		AUTO_FREE char *spelled = text_format("--%s", options[id].name);

		if (values->count > 0 && !verb_takes(command->verb, id))
			return unknown_option(command, spelled, error);
		for (size_t i = 1; i < values->count && !options[id].repeatable; i++)
			if (!text_equal(values->items[i], values->items[0]))
				return error_set(error, ERROR_INVALID, "%s is given twice\nGive it once.",
						 spelled);
		if (check_utf8(values, error) < 0)
			return -1;
	}
	return 0;
}

static int check_arguments(const Command *command, Error *error)
{
	const Verb *verb = command->verb;
	size_t count = command->arguments.count;
	bool required;
	AUTO_FREE char *last = count > 0 ? verb_placeholder(verb, count - 1, &required) : nullptr;
	AUTO_FREE char *next = verb_placeholder(verb, count, &required);

	if (required)
		error_set(error, ERROR_INVALID, "%s is missing", next);
	else if (count > 0 && !last)
		error_set(error, ERROR_INVALID, "'%s' is one argument too many",
			  SHOWN(command_argument(command, count - 1)));
	else
		return check_utf8(&command->arguments, error);
	return error_set(error, ERROR_INVALID, "%s\nUsage: rnbd-tool %s%s%s", error->text, verb->name,
			 *verb->arguments ? " " : "", verb->arguments);
}

int command_parse(int count, char **words, Command *command, Error *error)
{
	if (read_words(count, words, command, error) < 0)
		return -1;
	if (command_option(command, OPTION_HELP) || command_option(command, OPTION_VERSION))
		return 0;
	if (!command->verb) {
		error_set(error, ERROR_INVALID, "a command is missing");
		return usage_error(command, nullptr, error);
	}
	return check_options(command, error) < 0 ? -1 : check_arguments(command, error);
}
