/* The rows that job types make their tables of options from. All read into a JobOptions. */
#pragma once

#include "job/job.h"

int option_read_force(const char *text, void *options, Error *error);
int option_read_all(const char *text, void *options, Error *error);
int option_read_forget(const char *text, void *options, Error *error);
int option_read_dry_run(const char *text, void *options, Error *error);
int option_read_prune(const char *text, void *options, Error *error);
int option_read_role(const char *text, void *options, Error *error);
int option_read_policy(const char *text, void *options, Error *error);
int option_read_max_reconnects(const char *text, void *options, Error *error);
int option_read_size(const char *text, void *options, Error *error);
int option_read_path(const char *text, void *options, Error *error);
int option_read_clients(const char *text, void *options, Error *error);

#define OPTION(name, shape) { #name, shape, option_read_##name }
#define OPTIONS(...) ((const Key[]){ __VA_ARGS__, {} })
#define NO_OPTIONS ((const Key[]){ {} })
