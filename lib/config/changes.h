/* What has to change for the host to match an entry. These read nothing but their arguments. */
#pragma once

#include "config/config.h"
#include "export/export.h"
#include "model/session.h"

/* In the order in which they are made. */
typedef enum Change {
	CHANGE_REMOVE = 1,
	CHANGE_DROP_CLIENTS = 2,
	CHANGE_CREATE = 4, /* Or add clients. */
	CHANGE_SETTINGS = 8,
	CHANGE_PATHS = 16,
	CHANGE_HOLD = 32,
	CHANGE_TUNING = 64,
} Change;

typedef struct Changes {
	unsigned set;
	TextList words;   /* For the user. */
	TextList surplus; /* Clients. */
} Changes;

void changes_clear(Changes *changes);

/* The first argument is nullptr if there is none of that name, and the second if it is to go. */
void mapping_changes(const Mapping *mapping, const MappingSpec *spec, Changes *changes);
/* IDENTITY is that of SPEC's source, or nullptr if export_needs_identity() is false. */
void export_changes(const Export *export, const ExportSpec *spec, const char *identity, Changes *changes);
bool export_needs_identity(const Export *export, const ExportSpec *spec);
