#include "model/keeping.h"

#include "export/export.h"
#include "model/mapping.h"

char *binding_path(const char *export)
{
	return text_format(BINDINGS_DIRECTORY "/%s.json", export);
}

char *kept_path(const Object *object, KeptFile file)
{
	if (object->kind == OBJECT_MAPPING)
		return text_format(SAVED_DIRECTORY "/mapping-%s.json", object_name(object));
	return file == KEPT_BINDING ? binding_path(object_name(object))
				    : text_format(SAVED_DIRECTORY "/export-%s.json", object_name(object));
}

bool object_is_saved(const Object *object)
{
	AUTO_FREE char *path = object->keeping.origin ? kept_path(object, KEPT_DEFINITION) : nullptr;

	return path && text_equal(path, object->keeping.origin);
}

bool object_is_saving(const Object *object)
{
	return object->keeping.due || object->keeping.running;
}

void object_set_origin(Object *object, const char *origin)
{
	Keeping *keeping = &object->keeping;

	if (text_equal(keeping->origin, origin))
		return;
	if (object->kind == OBJECT_EXPORT && !origin)
		keeping->due |= KEPT_BINDING;
	free(keeping->origin);
	keeping->origin = text_duplicate(origin);
	keeping->first = keeping->forgetting = false;
	keeping->failed = 0;
	object_amend(object);
}

void object_resave(Object *object, unsigned files)
{
	Keeping *keeping = &object->keeping;
	unsigned has = (object_is_saved(object) ? KEPT_DEFINITION : 0) |
		       (keeping->origin && object->kind == OBJECT_EXPORT ? KEPT_BINDING : 0);

	files = (files | TAKE(keeping->failed, 0)) & has;
	free(TAKE(keeping->failure, nullptr));
	keeping->due |= files;
	if (files)
		object_amend(object);
}

void object_keep(Object *object)
{
	AUTO_FREE char *path = kept_path(object, KEPT_DEFINITION);

	if (object->keeping.origin)
		return;
	object_set_origin(object, path);
	object->keeping.first = true;
	object_resave(object, KEPT_BINDING | KEPT_DEFINITION);
}

void object_forget(Object *object)
{
	object->keeping.forgetting = object_is_saved(object);
	object_resave(object, KEPT_BINDING | KEPT_DEFINITION);
}

void object_end_save(Object *object, const Error *error, Usec now)
{
	Keeping *keeping = &object->keeping;
	KeptFile file = TAKE(keeping->running, 0);

	keeping->ended_at = now;
	object_amend(object);
	if (error->code) {
		keeping->failed |= file | TAKE(keeping->due, 0);
		keeping->forgetting = false;
		keeping->failure = keeping->failure ?: NEW(Error);
		*keeping->failure = *error;
		if (keeping->first)
			object_set_origin(object, nullptr);
	} else if (file == KEPT_DEFINITION && !keeping->due) {
		keeping->first = false;
		if (keeping->forgetting) {
			object_set_origin(object, nullptr);
			keeping->due = 0;
		}
	}
}

int object_check_saved(const Object *object, Error *error)
{
	const Error *failure = object->keeping.failure;

	if (object_is_saving(object))
		return 0;
	return failure ? error_set(error, failure->code, "%s", failure->text) : 1;
}
