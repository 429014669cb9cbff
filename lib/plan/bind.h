/* Finds the session that a new mapping belongs in, and the conflicts with what exists. */
#pragma once

#include "model/session.h"
#include "plan/step.h"

typedef enum Binding {
	BINDING_DONE,
	BINDING_NEEDS_LOOKUP, /* Ask again with the server's address pairs. */
	BINDING_LATER, /* An earlier mapping of the same disk, or the session, is still being changed. */
} Binding;

/* CONTACT may be nullptr at first. Returns a Binding, or a negative value with ERROR set. */
int mapping_bind(Mapping *mapping, const char *host_name, const Contact *contact, Error *error);

/* Such as "access ro, not rw"; nullptr if SPEC asks for what MAPPING is. */
char *mapping_difference(const Mapping *mapping, const MappingSpec *spec);
/* Whether SPEC asks for what MAPPING, of the same name, already is. */
int mapping_check_same(const Mapping *mapping, const MappingSpec *spec, Error *error);

/* Whether NAME could be mistaken for another mapping's partition, or the other way round. */
int host_check_partition_names(const Host *host, const char *name, Error *error);
