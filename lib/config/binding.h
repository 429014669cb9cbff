/* What an export needs after a reboot besides its definition: its source's identity, and its secrets. */
#pragma once

#include "export/export.h"

json_object *binding_from_export(const Export *export);

/* Leaves BINDING nullptr if there is none for that source. */
int binding_read(const ExportSpec *spec, json_object **binding, Error *error);

/* What the source must have; nullptr if anything will do. BINDING may be nullptr. */
const char *binding_identity(json_object *binding, const ExportSpec *spec);
/* Returns whether GRANT got its old token. */
bool binding_restore_token(json_object *binding, Grant *grant);

bool binding_has_token(const char *export, const Secret *token);
