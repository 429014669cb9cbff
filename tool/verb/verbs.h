/* The verbs, and the ways of running one that they share. */
#pragma once

#include "client.h"
#include "print/result.h"
#include "print/table.h"

extern const Verb verb_map, verb_unmap, verb_list, verb_show, verb_resize, verb_remap, verb_wait;
extern const Verb verb_session_list, verb_session_show, verb_session_set, verb_session_reconnect,
	verb_session_disconnect, verb_session_reset_stats;
extern const Verb verb_path_list, verb_path_add, verb_path_remove, verb_path_reconnect, verb_path_disconnect;
extern const Verb verb_export_add, verb_export_remove, verb_export_rotate, verb_export_list,
	verb_namespace_list, verb_discover;
extern const Verb verb_apply, verb_config_check, verb_config_dump;
extern const Verb verb_fabric_list, verb_fabric_check, verb_fabric_ping, verb_fabric_setup, verb_tune;
extern const Verb verb_bench, verb_top, verb_monitor, verb_metrics;

/* change.c. The first passes the command's arguments on as they are. */
int run_change(const Command *command, Error *error);
int write_each_argument(sd_bus_message *call, const Command *command);
int run_change_with(const Command *command, ArgumentWriter write_arguments, Error *error);
/* Adds the results to REPORT, and leaves it open. */
int report_change(Report *report, ArgumentWriter write_arguments, Error *error);
/* The names that the results of a change would have had. */
void verb_name_subjects(const Command *command, TextList *names);

/* query.c */
int run_list(const Command *command, Error *error);
int run_show(const Command *command, Error *error);
/* The rows that the verb's method gives. */
json_object *fetch_by_method(const Command *command, Error *error);
/* As the command's options ask. COLUMNS are those that it chose. */
void print_rows(const Command *command, const Columns *columns, json_object *rows);
