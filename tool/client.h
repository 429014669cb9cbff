/* Calls to rnbdd. */
#pragma once

#include <systemd/sd-bus.h>

#include "base/bus-cleanup.h"
#include "command.h"

/* Appends the method's arguments, all but the options. Returns a negative errno on failure. */
typedef int (*ArgumentWriter)(sd_bus_message *call, const Command *command);

/* Runs the verb's method, with the command's options. Shows progress, and cancels on Ctrl-C. */
int client_change(const Command *command, ArgumentWriter write_arguments, sd_bus_message **reply,
		  Error *error);
bool client_was_interrupted(void);

/* A JSON array of the table's objects: all of them, or those that NAME selects. */
int client_describe(const FieldTable *table, const char *name, char **json, Error *error);
json_object *client_list(const FieldTable *table, const char *name, Error *error);
int client_dump(char **json, Error *error);

/* A connection on which all signals come. */
int client_subscribe(sd_bus **bus, Error *error);

int message_append_texts(sd_bus_message *message, const TextList *texts, size_t first);
