/*
 * What this host offers. An export has a grant for each client, and each grant a gate: a device-mapper
 * device of its own on the source, which is all that the client ever opens.
 */
#pragma once

#include "export/gate.h"
#include "model/session.h"

typedef struct Export Export;

/* All that one client, given as a host name, an address or a subnet, can see. */
typedef struct Namespace {
	Object object;
	char *client;
	bool named;   /* By a host name. */
	Secret pass;  /* Shows that a caller at another address is this client. */
	Index grants; /* By export name. */
	unsigned references;

	Subnet subnet;         /* Unless it is named. */
	AddressList addresses; /* If it is. */
	bool resolve;
	Usec resolved_at;
} Namespace;

/* A session that has a gate open. */
typedef struct User {
	char *session;
	Access access;
} User;

typedef struct Grant {
	Export *export;
	Namespace *namespace;
	TAILQ_ENTRY(Grant) link;

	/* Wanted. */
	Secret token; /* The part of its remote path that nobody can guess. */
	unsigned gate_number;
	char gate_name[DISK_NAME_SIZE];
	TextList sessions; /* Whose folders have a link to the gate. */
	TextList dropped;  /* Whose links are to go. */
	bool may_write;    /* It is its turn to write. */
	bool leaving;
	bool fresh; /* Added by the request that is under way. */

	/* Observed. */
	bool stale; /* The gate has to be looked at. */
	bool gate_open, gate_writable;
	bool links_due;
	Error failure;
	Backoff backoff;
	User *users;
	size_t user_count;
} Grant;

struct Export {
	Object object;
	ExportSpec spec;            /* Its clients are those of the grants that stay. */
	TAILQ_HEAD(, Grant) grants; /* With none, it stays only to tell a new daemon that it was removed. */
	bool unbound;               /* Its source has yet to be recognized in this boot. */

	Source source;       /* As last seen. */
	uint64_t generation; /* The host's, when its size last changed. */
	Usec inspected_at;
	unsigned losses;  /* How often its source went missing, and its cache with it. */
	char *source_key; /* Its identity and name, so that the exports of one source lie together. */
	char *writer;     /* The session that was last given the turn to write. */
};

#define GRANT_FOREACH(grant, export)                                                                         \
	for (Grant * (grant) = TAILQ_FIRST(&(export)->grants); grant; (grant) = TAILQ_NEXT(grant, link))

/* Copies all of SPEC but its clients. */
Export *export_new(Host *host, const ExportSpec *spec, const char *identity);
void export_set_identity(Export *export, const char *identity);
void export_redefine(Export *export, const ExportSpec *spec, const char *identity); /* It has no grants. */
void export_free(Export *export);
Export *host_find_export(const Host *host, const char *name, Error *error);

/* Has its source and gates looked at again. */
void export_inspect(Export *export);
bool export_is_settled(const Export *export);
bool export_is_ready(const Export *export);
const Error *export_failure(const Export *export); /* Of one of its gates; nullptr if none has failed. */
Grant *export_find_grant(const Export *export, const char *client); /* One that stays. */

/* Such as "access ro, not rw"; nullptr if they differ in their clients at most. */
char *export_difference(const Export *export, const ExportSpec *spec, const char *identity);
/* Whether SPEC, with a source of that identity if not nullptr, may join or become an export of this host. */
int host_check_export(const Host *host, const ExportSpec *spec, const char *identity, Error *error);
int host_check_writers(const Host *host, const ExportSpec *spec, const char *identity, Error *error);

/* With GATE_NUMBER 0 it gets a new one. */
Grant *grant_new(Export *export, const char *client, unsigned gate_number);
void grant_free(Grant *grant);
void grant_leave(Grant *grant);
bool grant_add_session(Grant *grant, const char *session); /* False if it has too many. */
void grant_drop_session(Grant *grant, const char *session);
void grant_add_user(Grant *grant, const char *session, Access access);
void grant_clear_users(Grant *grant);
bool grant_wants_writable(const Grant *grant);
/* Who that is, for a message. */
const char *grant_user_name(const Grant *grant, const User *user);

/* Finds or makes it. It goes when no grant refers to it. */
Namespace *namespace_get(Host *host, const char *client);
void namespace_free(Namespace *namespace);
bool namespace_admits(const Namespace *namespace, const Address *address);
/* Whether it admits the host that CLIENT is, or all hosts of that subnet. */
bool namespace_covers(const Namespace *namespace, const Namespace *client);
void namespace_set_addresses(Namespace *namespace, const AddressList *addresses);
const Namespace *host_find_pass(const Host *host, const Secret *pass);
/* The session that the client is told to use. CALLER is what it calls itself; nullptr if unknown. */
char *namespace_session(const Namespace *namespace, const char *caller);
