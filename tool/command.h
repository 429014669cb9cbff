/* A command line, taken apart. Values are checked by the daemon, which every client goes through. */
#pragma once

#include "fields/fields.h"

typedef enum OptionId {
	OPTION_NAME,
	OPTION_TO,
	OPTION_FROM,
	OPTION_PATH,
	OPTION_SESSION,
	OPTION_ACCESS,
	OPTION_BARE,
	OPTION_POLICY,
	OPTION_HOLD,
	OPTION_PORT,
	OPTION_POLL_QUEUES,
	OPTION_MAX_RECONNECTS,
	OPTION_SOFT,
	OPTION_SOFT_IWARP,
	OPTION_MTU,
	OPTION_VLAN,
	OPTION_PRIORITY,
	OPTION_TOS,
	OPTION_ROCE_VERSION,
	OPTION_ADDRESS,
	OPTION_WRITE,
	OPTION_RUNTIME,
	OPTION_INTERVAL,
	OPTION_FILE,
	OPTION_PERSIST,
	OPTION_TRANSIENT,
	OPTION_FORGET,
	OPTION_DRY_RUN,
	OPTION_PRUNE,
	OPTION_ALL,
	OPTION_FORCE,
	OPTION_ROLE,
	OPTION_TIMEOUT,
	OPTION_OUTPUT,
	OPTION_NO_HEADINGS,
	OPTION_JSON,
	OPTION_HELP,
	OPTION_VERSION,
	OPTION_COUNT,
} OptionId;

typedef struct Option {
	const char *name;
	const char *argument; /* nullptr for a flag. */
	const char *help;
	const char *key; /* The daemon's name for it; nullptr if it is the tool's own. */
	const char *const *choices;
	char letter;
	bool repeatable;
} Option;

extern const Option options[OPTION_COUNT];

typedef uint64_t OptionSet;
#define WITH(name) ((OptionSet)1 << OPTION_##name)
#define LIST_OPTIONS (WITH(OUTPUT) | WITH(NO_HEADINGS))

typedef struct Command Command;

typedef struct Verb {
	const char *name;      /* One word, or a group and a word. */
	const char *arguments; /* As in its usage line, from which they are checked and completed. */
	const char *summary;
	const char *details;
	const char *examples; /* One a line, without the program's name. */
	OptionSet options;    /* Besides --json and --help. */
	const char *force;    /* What --force does here. */

	/* Prints the result, and returns the exit status. Prints nothing if it sets ERROR and fails. */
	int (*run)(const Command *command, Error *error);
	const char *method;
	const FieldTable *table; /* What it lists. nullptr for a change. */
	bool reads_only;         /* Although it has no table. */
	const char *result_key;  /* For the text that a change gives back; else that is a notice. */
	const char *idle_notice; /* If nothing changed: a mistyped name would otherwise go unnoticed. */
} Verb;

struct Command {
	const Verb *verb; /* nullptr if none, or only a group, is named. */
	const char *group;
	TextList arguments;
	TextList values[OPTION_COUNT]; /* A flag has one empty value. */
};

extern const Verb *const verbs[];
#define VERB_FOREACH(verb)                                                                                   \
	for (const Verb *const *verb##_at = verbs, *(verb); ((verb) = *verb##_at); verb##_at++)

/* After a failure COMMAND still holds all that could be read. It must be cleared either way. */
int command_parse(int count, char **words, Command *command, Error *error);
void command_clear(Command *command);

const char *command_option(const Command *command, OptionId option); /* nullptr if it is not given. */
const char *command_argument(const Command *command, size_t position);

const char *option_help(OptionId option, const Verb *verb);
bool verb_takes(const Verb *verb, OptionId option);
/* The word that follows GROUP in its name, or its first word if GROUP is nullptr. nullptr if it is in
 * another. */
char *verb_word(const Verb *verb, const char *group);
/* Such as "DEVICE"; nullptr past its last argument. */
char *verb_placeholder(const Verb *verb, size_t position, bool *required);
