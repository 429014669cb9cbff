/* What files define. A fault costs only the item or the file that has it. */
#pragma once

#include "config/link.h"
#include "config/server.h"
#include "export/spec.h"
#include "model/host.h"

constexpr int CONFIG_VERSION = 1;
constexpr int CONFIG_SIZE_MAX = 16 << 20;
constexpr int CONFIG_ITEMS_MAX = 16384; /* Of one kind, in one file. */

typedef struct Entry {
	ObjectKind kind;
	const char *name;
	const char *file;
	unsigned line;
	bool disputed; /* Files disagree on it, so it is neither applied nor pruned. */
	MappingSpec mapping;
	ExportSpec export;
	LinkSpec link;
} Entry;

typedef struct Fault {
	const char *file;
	Error *error;
} Fault;

typedef struct Config {
	TextList files;
	Index mappings, exports, links; /* Entries by name. */
	ServerParameters server;
	const char *server_file;
	Fault *faults;
	size_t fault_count;
} Config;

void config_add_text(Config *config, const char *file, const char *bytes, size_t size);
void config_add_file(Config *config, const char *path);
void config_add_folder(Config *config, const char *folder);
void config_add_host(Config *config); /* The administrator's files, and then the saved ones. */
/* After the last file: mappings that share a session share its paths and settings. */
void config_settle_sessions(Config *config);
void config_add_fault(Config *config, const Entry *entry, Error *error); /* Puts its place before ERROR. */
void config_clear(Config *config);

Index *config_entries(const Config *config, ObjectKind kind);
const Entry *config_find(const Config *config, const Object *object);
bool config_has_fault_in(const Config *config, const char *file);

/* Whether it is read at boot. */
bool config_is_host_file(const char *path);
/* FD may be a negative errno, from opening it. */
int config_read_bytes(int fd, char **bytes, size_t *size, Error *error);
/* Whether the administrator's file that OBJECT came from still defines it, or may. */
bool origin_still_defines(const Object *object);

/* An empty document, and the list in it for one kind of item. */
json_object *config_document_new(void);
json_object *config_document_list(json_object *document, ObjectKind kind);

/* Fails if SPEC disagrees with an entry for another link on its port. */
int config_check_link(const Config *config, const LinkSpec *spec, Error *error);
