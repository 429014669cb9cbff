#include "server/udev-query.h"

#include <fcntl.h>

#include "base/file.h"
#include "kernel/identity.h"
#include "store.h"

static bool is_written_by_clients(json_object *record, const TextList *identities)
{
	return text_list_contains(identities, json_get_text(record, "identity")) &&
	       !text_equal(json_get_text(json_object_object_get(record, "spec"), "access"),
			   access_names[ACCESS_RO]);
}

static void add_identity(TextList *identities, int directory)
{
	AUTO_FREE char *identity = identity_of_device(directory);

	text_list_add(identities, identity);
}

bool device_is_exported(const char *kernel_name)
{
	AUTO_CLOSE int device = directory_open(AT_FDCWD, "/sys/class/block/%s", kernel_name),
		       parent = directory_open(device, "..");
	AUTO_CLOSEDIR DIR *records = directory_list(AT_FDCWD, STATE_DIRECTORY);
	CLEANUP(text_list_clear) TextList identities = { 0 };

	add_identity(&identities, device);
	if (faccessat(device, "partition", F_OK, 0) == 0)
		add_identity(&identities, parent);

	for (const char *name; (name = directory_next(records));) {
		AUTO_CLOSE int fd =
			text_after(name, "export-") ? openat(dirfd(records), name, O_RDONLY | O_CLOEXEC) : -1;
		AUTO_JSON json_object *record = fd < 0 ? NULL : json_object_from_fd(fd);

		if (is_written_by_clients(record, &identities))
			return true;
	}
	return false;
}
