/* What is wanted of an export or a namespace, as JSON that a later daemon can take up. It holds secrets. */
#pragma once

#include "export/export.h"

void export_write_record(const Export *export, json_object *record);
void namespace_write_record(const Namespace *namespace, json_object *record);

Object *export_restore(Host *host, json_object *record, Error *error);
Object *namespace_restore(Host *host, json_object *record, Error *error);
