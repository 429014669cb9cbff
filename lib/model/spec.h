/* What a user asks of a mapping. Every source of requests is checked here, once. */
#pragma once

#include <limits.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/secret.h"
#include "model/address.h"

constexpr int MAPPING_NAME_MAX = 100;
/* The driver keeps both in 255 bytes. */
constexpr int REMOTE_MAX = 254;
constexpr int SESSION_NAME_MAX = 254;
/* All of a mapping's paths, as typed and joined by spaces. */
constexpr int PATHS_TEXT_MAX = 2047;

#define LINK_DIRECTORY "/dev/rnbd"

typedef enum TransportId {
	TRANSPORT_RNBD,
	TRANSPORT_COUNT,
} TransportId;

typedef enum Access {
	ACCESS_DEFAULT = -1, /* rw, or ro where that is all the export allows. */
	ACCESS_RW,
	ACCESS_RO,
	ACCESS_MIGRATION,
} Access;

typedef enum Policy {
	POLICY_UNSET = -1,
	POLICY_MIN_INFLIGHT,
	POLICY_ROUND_ROBIN,
	POLICY_MIN_LATENCY,
} Policy;

typedef enum Role {
	ROLE_UNSET = -1,
	ROLE_CLIENT,
	ROLE_SERVER,
	ROLE_COUNT,
} Role;

/* Indexed by the enumerations above; each ends with nullptr. */
extern const char *const transport_names[];
extern const char *const access_names[];
extern const char *const policy_names[];
extern const char *const role_names[];

#define MAX_RECONNECTS_UNSET INT_MIN

typedef struct SessionSettings {
	Policy policy;
	int max_reconnects;
} SessionSettings;

#define SESSION_SETTINGS_UNSET ((SessionSettings){ POLICY_UNSET, MAX_RECONNECTS_UNSET })

typedef struct MappingSpec {
	char *name;
	char *server;
	char *remote;
	char *session;  /* nullptr for the default. */
	TextList paths; /* Empty for all that reach the server. */
	TransportId transport;
	Access access;
	SessionSettings settings;
	int port; /* 0 for the transport's own. */
	int poll_queues;
	bool has_hold;
	Usec hold;
	bool tuned;
} MappingSpec;

/* SPEC must be cleared afterwards, whatever the result. */
int spec_from_json(json_object *json, MappingSpec *spec, Error *error);
json_object *spec_to_json(const MappingSpec *spec);
void spec_clear(MappingSpec *spec);

int max_reconnects_parse(const char *text, int *count, Error *error);
/* Takes over those of CHANGES that are set. Returns whether any was other. */
bool settings_update(SessionSettings *settings, const SessionSettings *changes);
void settings_to_json(const SessionSettings *settings, json_object *json);

int spec_port(const MappingSpec *spec);
/* USUAL is the session of this host and that server. */
char *spec_session_name(const MappingSpec *spec, const char *usual);
char *session_name_join(const char *client, const char *server);

int name_check(const char *name, Error *error); /* Of a mapping or an export. */
unsigned access_writers(Access access);         /* How many it admits at once. */

/* The path by which the driver opens an export: its name and a token. */
char *ticket_format(const char *export, const Secret *token);
/* Cuts the token off PATH, if it has one. */
Secret ticket_split(char *path);

/* Refuses what can name no mapping, so that a typing slip is not taken for a device that is not mapped. */
int device_text_check(const char *device, Error *error);

/* The last component of REMOTE. */
const char *spec_default_name(const char *remote);
/* Whether NAME is DISK-partN, the name of one of that disk's partitions. */
bool name_is_partition_of(const char *name, const char *disk);
