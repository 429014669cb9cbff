/*
 * A job is one request: it changes what is wanted, and watches until the reconciler has got there.
 * It has an item for each thing that was named. Items on one object take turns, in the order asked.
 */
#pragma once

#include "fields/fields.h"
#include "manager.h"
#include "plan/step.h"

/* As many devices as the driver can number. */
constexpr int JOB_ITEMS_MAX = 16384;

typedef struct Jobs Jobs;
typedef struct Job Job;
typedef struct Item Item;
typedef TAILQ_HEAD(ItemQueue, Item) ItemQueue;

/* What a JobType's functions return, unless they fail and set the item's error. */
enum {
	ITEM_PENDING,
	ITEM_DONE,
};

typedef struct JobType {
	const char *verb; /* Completes "cannot ... NAME". */
	const Key *keys;  /* Its options. If nullptr, it reads the settings itself. */
	bool harmless;    /* It changes nothing, so anyone may ask. */

	/* Checks the request as a whole, and may add items. Optional. */
	int (*prepare)(Job *job, Error *error);
	/* Finds and claims the item's object. Runs anew if the item had to wait for its turn. */
	int (*begin)(Item *item);
	/* Runs whenever the claimed object has changed, and on every tick for a session. */
	int (*review)(Item *item);
	/* Takes back what can be, after a time-out or a cancellation. May find the item done. Optional. */
	int (*abandon)(Item *item);
	/* Once the item is done, has its result saved. The item then waits for that. Optional. */
	void (*save)(Item *item);
} JobType;

typedef struct JobOptions {
	bool force;
	bool all;
	bool persist, forget;
	bool dry_run, prune;
	Role role;
	SessionSettings settings;
	uint64_t size;
	char *path;
	TextList clients;
} JobOptions;

/* What is asked of an item: by its job, or by the item itself, for one part of its work. */
typedef struct Terms {
	const JobType *type;
	json_object *settings;
	JobOptions options;
	Contact contact; /* The server or the paths that it is about. */

	bool declared;      /* By a file, rather than asked for once. */
	const char *origin; /* That file, if it is read at boot. */
} Terms;

struct Item {
	Job *job;
	Terms *terms;
	char *subject; /* As it was typed. */
	Object *object;
	bool displacing;     /* It waits for what is under way on its object to end. */
	ItemQueue followers; /* Those that wait for its object. */
	ItemQueue *queue;
	TAILQ_ENTRY(Item) link;

	/* For those that go through several phases. */
	int phase;
	Usec phase_began;
	struct Task *task;
	Outcome *outcome; /* Of its own last step; nullptr while that runs. */
	char *errand_file;
	unsigned link_changes; /* The manager's count when that errand began. */
	uint64_t size_before;
	MappingSpec former; /* Of a saved mapping, until the new one has worked. */
	bool saving;
	bool partly_done;  /* What it delegated has changed something. */
	struct Duty *duty; /* For job_apply. */

	/* The result. */
	bool done;
	bool changed;
	char *name;
	char *text; /* A mapping's device, what clients have to run, what was done, or a notice. */
	Error error;
};

typedef struct JobWatcher {
	void (*progress)(Job *job, void *context);
	void (*finished)(Job *job, void *context); /* The job is freed afterwards. */
	void *context;
} JobWatcher;

struct Job {
	Object object;
	Manager *manager;
	Terms terms;
	JobWatcher watcher;
	Item **items;
	size_t count, done;
	Usec deadline;
	bool fixed_deadline; /* Else each finished item renews it. */

	json_object *result; /* What a question found. */
	void *state;         /* Its type's own. */
	void (*free_state)(void *state);

	TAILQ_ENTRY(Job) link;
};

extern const JobType job_map, job_unmap, job_resize, job_remap, job_wait;
extern const JobType job_set_session, job_reset_stats, job_reconnect_session, job_disconnect_session;
extern const JobType job_add_path, job_remove_path, job_reconnect_path, job_disconnect_path, job_set_paths;
extern const JobType job_apply, job_restore, job_restore_links;
extern const JobType job_list_fabric, job_check_fabric, job_ping, job_set_up_link, job_tune;
extern const JobType job_add_export, job_remove_export, job_rotate_export, job_discover;
extern const FieldTable job_fields;

Jobs *jobs_new(void);
void jobs_free(Jobs *jobs);
bool jobs_busy(const Jobs *jobs);
bool jobs_take_batch_progress(Jobs *jobs); /* Whether an item of one has ended since the last call. */

/* WATCHER may be nullptr. */
Job *job_start(Manager *manager, const JobType *type, const TextList *subjects, json_object *settings,
	       const JobWatcher *watcher, Error *error);
void job_cancel(Job *job);
char *job_activity(const Job *job);

/* For the reconciler. */
void jobs_review(Object *object);
bool jobs_begin_items(Jobs *jobs); /* Returns whether there were any. */
void jobs_conclude(Jobs *jobs);
void jobs_tick(Jobs *jobs, Usec now);

/* For the job types. */
Item *job_add_item(Job *job, const char *subject);
/* Takes a flag out of the settings, for a type that hands the rest on. */
int job_take_flag(Job *job, const char *key, bool *flag, Error *error);
void item_set_name(Item *item, const char *name);
bool item_claim(Item *item, Object *object); /* False if it has to wait for its turn. */
int item_fail(Item *item, const Error *error);
int item_start_over(Item *item); /* Lets its object go, and begins again. */
int item_watch(Item *item);      /* Claims nothing, and begins again after every event. */

void item_enter_phase(Item *item, int phase);
/* Runs a step that changes no object. Then the item is reviewed, or begins again if it has claimed none. */
int item_run_step(Item *item, const Step *step);

/* Runs a part of the work as TERMS say, which it takes over. If that succeeds, the item begins again. */
int item_delegate(Item *item, const char *subject, const Terms *terms);
/* Says so if the item changed what an administrator's file defines. */
void item_note_origin(Item *item, const Object *object);
