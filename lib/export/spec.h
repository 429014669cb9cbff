/* What a user asks of an export. */
#pragma once

#include "model/spec.h"

constexpr int SOURCE_MAX = 1023;
constexpr int IDENTITY_SIZE = 640;
constexpr int EXPORT_CLIENTS_MAX = 1024;

typedef struct ExportSpec {
	char *name;
	char *source;
	char *identity; /* What the source must have; nullptr if it is not known yet. */
	TextList clients;
	TransportId transport;
	Access access;
	bool bare; /* Its clients need no rnbdd. */
} ExportSpec;

/* SPEC must be cleared afterwards, whatever the result. */
int export_spec_from_json(json_object *json, ExportSpec *spec, Error *error);
json_object *export_spec_to_json(const ExportSpec *spec);
void export_spec_clear(ExportSpec *spec);

/* Whether CLIENT_COUNT clients can share it. */
int export_spec_check_clients(const ExportSpec *spec, size_t client_count, Error *error);

/* Adds the canonical spelling of each host name, address or subnet in TEXT, which commas separate. */
int clients_parse(const char *text, TextList *clients, Error *error);
