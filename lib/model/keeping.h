/* How a mapping or an export stands to the files that bring it back at boot. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

#define CONFIG_DIRECTORY "/etc/rnbd"
#define SAVED_DIRECTORY CONFIG_DIRECTORY "/saved"
#define LASTING_DIRECTORY "/var/lib/rnbd"
#define BINDINGS_DIRECTORY LASTING_DIRECTORY "/exports"
constexpr int KEPT_PATH_SIZE = 160;

/* In the order of writing. */
typedef enum KeptFile {
	KEPT_BINDING = 1,    /* An export's identity and tokens. */
	KEPT_DEFINITION = 2, /* Its file in SAVED_DIRECTORY. */
} KeptFile;

typedef struct Keeping {
	char *origin;         /* The file that defines it; nullptr if it is transient. */
	unsigned due, failed; /* Sets of KeptFile. */
	KeptFile running;
	bool first;      /* Its definition has never been written. */
	bool forgetting; /* Its definition is to go. */
	Usec ended_at;
	Error *failure;
} Keeping;

typedef struct Object Object;

char *kept_path(const Object *object, KeptFile file);
char *binding_path(const char *export);

bool object_is_saved(const Object *object); /* Its origin is a file of ours, not the administrator's. */
bool object_is_saving(const Object *object);
void object_set_origin(Object *object, const char *origin);

void object_keep(Object *object); /* Saves it, unless it has an origin. Returns at once, as do the next. */
void object_resave(Object *object, unsigned files); /* Those of FILES that it has. */
void object_forget(Object *object);

void object_end_save(Object *object, const Error *error, Usec now);
/* Returns 1 once its files are as they should be, and 0 until then. */
int object_check_saved(const Object *object, Error *error);
