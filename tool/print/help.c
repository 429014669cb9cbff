#include "print/help.h"

#include <string.h>

constexpr int LABEL_WIDTH = 30;

static void print_row(FILE *stream, const char *label, const char *meaning)
{
	fprintf(stream, "  %-*s %s\n", LABEL_WIDTH, label, meaning);
}

static void print_options(FILE *stream, const Verb *verb)
{
	fputs("\nOptions:\n", stream);
	for (OptionId id = 0; id < OPTION_COUNT; id++) {
		const Option *option = &options[id];

		if (!verb_takes(verb, id))
			continue;

		const char letter[] = { '-', option->letter, ',', '\0' };
		AUTO_FREE char *label = text_format("%3s --%s %s", option->letter ? letter : "", option->name,
						    option->argument ?: "");
		print_row(stream, label, option_help(id, verb));
	}
}

static void print_examples(FILE *stream, const char *examples)
{
	AUTO_FREE char *copy = text_duplicate(examples);
	char *rest = copy;

	fputs("\nExamples:\n", stream);
	for (const char *line; (line = strsep(&rest, "\n"));)
		fprintf(stream, "  rnbd-tool %s\n", line);
}

static void print_verb(FILE *stream, const Verb *verb)
{
	fprintf(stream, "Usage: rnbd-tool %s%s%s [OPTION...]\n\n%s\n", verb->name,
		*verb->arguments ? " " : "", verb->arguments, verb->details);
	print_options(stream, verb);
	if (verb_takes(verb, OPTION_OUTPUT)) {
		fputs("\nColumns:\n", stream);
		FIELD_FOREACH(field, verb->table)
			print_row(stream, field->name, field->help);
	}
	print_examples(stream, verb->examples);
}

static void print_overview(FILE *stream, const char *group)
{
	fprintf(stream, "Usage: rnbd-tool %s%sCOMMAND [ARGUMENT...] [OPTION...]\n\n%sCommands:\n",
		group ?: "", group ? " " : "", group ? "" : "Block storage over RDMA.\n\n");
	VERB_FOREACH(verb) {
		AUTO_FREE char *word = verb_word(verb, group);
		AUTO_FREE char *label = text_format("%s %s", verb->name, verb->arguments);

		if (word)
			print_row(stream, label, verb->summary);
	}
	if (!group) {
		print_options(stream, nullptr);
		print_examples(stream, "export add /dev/sdb --name db --to app1\nmap storage1 db\nlist");
	}
	fputs("\nEach command has its own --help. See also rnbd-tool(8).\n", stream);
}

void help_print(FILE *stream, const Command *command)
{
	if (command->verb)
		print_verb(stream, command->verb);
	else
		print_overview(stream, command->group);
}
