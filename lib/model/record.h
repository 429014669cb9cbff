/* What is wanted of an object, as JSON that a later daemon can take up. */
#pragma once

#include "model/session.h"

/* nullptr if the kernel knows all that there is to know about it. */
json_object *record_from_object(const Object *object);

/* Sessions and namespaces come first. RECORD may be nullptr, for a file that is not JSON. */
Object *record_restore(Host *host, ObjectKind kind, json_object *record, Error *error);
