#include "server/udev-query.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "config/binding.h"
#include "config/config.h"
#include "kernel/block.h"
#include "kernel/identity.h"
#include "store.h"

static void add_identity(TextList *identities, int directory)
{
	text_list_take(identities, identity_of_device(directory));
}

static bool is_among(const TextList *identities, const char *wanted)
{
	for (size_t i = 0; wanted && i < identities->count; i++)
		if (identity_matches(identities->items[i], wanted))
			return true;
	return false;
}

static bool is_in_records(const TextList *identities)
{
	AUTO_CLOSEDIR DIR *records = directory_list(AT_FDCWD, STATE_DIRECTORY);

	for (const char *name; (name = directory_next(records));) {
		AUTO_CLOSE int fd =
			text_after(name, "export-") ? openat(dirfd(records), name, O_RDONLY | O_CLOEXEC) : -1;
		AUTO_JSON json_object *record = fd < 0 ? nullptr : json_object_from_fd(fd);
		const char *access = json_get_text(json_object_object_get(record, "spec"), "access");

		if (is_among(identities, json_get_text(record, "identity")) &&
		    !text_equal(access, access_names[ACCESS_RO]))
			return true;
	}
	return false;
}

/* At boot, disks come before the daemon, and their links do not exist yet. */
static bool is_in_files(const TextList *identities, const char *kernel_name)
{
	CLEANUP(config_clear) Config config = {};
	AUTO_FREE char *node = block_node(kernel_name),
		       *names = text_format(" %s %s ", node, getenv("DEVLINKS") ?: "");

	config_add_host(&config);
	INDEX_FOREACH(Entry, entry, &config.exports) {
		AUTO_FREE char *source = text_format(" %s ", entry->export.source);
		AUTO_JSON json_object *binding = nullptr;

		binding_read(&entry->export, &binding, &(Error){});

		const char *identity = binding_identity(binding, &entry->export);
		bool lasting = identity && !text_after(identity, IDENTITY_OF_BOOT);
		if (entry->export.access != ACCESS_RO &&
		    (is_among(identities, identity) || (!lasting && strstr(names, source))))
			return true;
	}
	return false;
}

bool device_is_exported(const char *kernel_name)
{
	AUTO_CLOSE int device = directory_open(AT_FDCWD, "/sys/class/block/%s", kernel_name),
		       parent = directory_open(device, "..");
	CLEANUP(text_list_clear) TextList identities = {};

	add_identity(&identities, device);
	if (faccessat(device, "partition", F_OK, 0) == 0)
		add_identity(&identities, parent);
	return is_in_records(&identities) || is_in_files(&identities, kernel_name);
}
