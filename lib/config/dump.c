#include "config/dump.h"

#include "config/binding.h"
#include "model/session.h"

static char *choose_name(const Mapping *mapping, const TextList *taken)
{
	const char *usual = spec_default_name(mapping->spec.remote);

	if (name_check(usual, &(Error){}) == 0 && !index_get(&mapping->object.host->mappings, usual) &&
	    !text_list_contains(taken, usual))
		return text_duplicate(usual);
	return text_format("disk-%s", mapping->disk.name);
}

/* What would adopt it. */
static json_object *describe_unmanaged(const Mapping *mapping, TextList *taken)
{
	const Session *session = mapping->session;
	AUTO_FREE char *name = choose_name(mapping, taken), *server = text_duplicate(SESSION_SERVER(session));
	CLEANUP(text_list_clear) TextList paths = {};
	MappingSpec spec = mapping->spec;

	if (!server)
		return nullptr;
	if (!session->server)
		session_list_paths(session, &paths);
	text_list_add(taken, name);
	spec.name = name;
	spec.server = server;
	spec.session = session->name;
	spec.paths = paths;
	return spec_to_json(&spec);
}

/* The model has no links: they are set up once, and then are the kernel's. */
static void add_links(json_object *document)
{
	CLEANUP(config_clear) Config config = {};

	config_add_host(&config);

	json_object *links = config.links.count > 0 ? config_document_list(document, OBJECT_LINK) : nullptr;
	INDEX_FOREACH(Entry, entry, &config.links)
		json_object_array_add(links, link_spec_to_json(&entry->link));
}

json_object *dump_host(const Host *host)
{
	json_object *document = config_document_new(),
		    *mappings = config_document_list(document, OBJECT_MAPPING),
		    *exports = config_document_list(document, OBJECT_EXPORT);
	CLEANUP(text_list_clear) TextList taken = {};

	INDEX_FOREACH(Mapping, mapping, &host->mappings) {
		json_object *json = mapping->goal != MAPPING_ATTACHED ? nullptr
				    : mapping->managed                ? spec_to_json(&mapping->spec)
								      : describe_unmanaged(mapping, &taken);

		if (json)
			json_object_array_add(mappings, json);
	}
	INDEX_FOREACH(Export, export, &host->exports)
		if (export->spec.clients.count > 0)
			json_object_array_add(exports, export_spec_to_json(&export->spec));
	add_links(document);
	return document;
}

json_object *dump_kept_file(const Object *object, KeptFile file)
{
	const Export *export = object->kind == OBJECT_EXPORT ? (const Export *)object : nullptr;

	if (!object->keeping.origin || object->keeping.forgetting ||
	    (export && export->spec.clients.count == 0))
		return nullptr;
	if (export && file == KEPT_BINDING)
		return binding_from_export(export);

	json_object *document = config_document_new();
	json_object *item =
		export ? export_spec_to_json(&export->spec) : spec_to_json(&((const Mapping *)object)->spec);
	if (export)
		json_add(item, "identity", json_text(export->spec.identity));
	json_object_array_add(config_document_list(document, object->kind), item);
	return document;
}
