#include "kernel/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "export/gate.h"
#include "kernel/block.h"
#include "kernel/census.h"
#include "kernel/mounts.h"

#define OR_FORCE ", or use --force to fail its outstanding I/O."
constexpr Usec PROCESS_PATIENCE = 500 * MSEC;
constexpr Usec UDEV_PATIENCE = 20 * SEC;

DEFINE_CLEANUP(FILE *, endmntent)

typedef struct MountSearch {
	const TextList *devices;
	char *target;
} MountSearch;

static void match_mount(const char *disk_name, dev_t device, const char *target, void *context)
{
	MountSearch *search = context;
	AUTO_CLOSE int directory = block_open_number(device);
	char name[DISK_NAME_SIZE] = "";

	block_device_name(directory, name);
	if (!search->target && text_list_contains(search->devices, name))
		search->target = text_escape(target);
}

static char *find_mount(const char *mountinfo, const TextList *devices)
{
	MountSearch search = { devices };

	mounts_visit(mountinfo, match_mount, &search);
	return search.target;
}

static bool find_holder(const TextList *devices, Error *error)
{
	for (size_t i = 0; i < devices->count; i++) {
		AUTO_FREE char *path = text_format("/sys/class/block/%s/holders", devices->items[i]);
		AUTO_CLOSEDIR DIR *listing = directory_list(AT_FDCWD, path);
		const char *holder;
		char name[256];

		while ((holder = directory_next(listing)) && text_list_contains(devices, holder))
			continue;

		if (!holder)
			continue;
		AUTO_FREE char *name_path = text_format("%s/dm/name", holder);
		bool named = FILE_READ(dirfd(listing), name_path, name) == 0;
		error_set(error, ERROR_IN_USE, "it is held by %s%s%s\nDeactivate that first" OR_FORCE, holder,
			  named ? ", /dev/mapper/" : "", SHOWN(name));
		return true;
	}
	return false;
}

static bool find_loop(const TextList *devices, Error *error)
{
	AUTO_FREE char *name = census_find_loop(devices);

	if (name)
		error_set(error, ERROR_IN_USE, "it is held by %s\nDetach that with losetup first" OR_FORCE,
			  name);
	return name;
}

static bool find_swap(const TextList *devices, Error *error)
{
	CLEANUP(endmntent_pointer) FILE *swaps = setmntent("/proc/swaps", "re");
	char line[PATH_MAX];
	struct mntent swap;

	/* Its first column is written as in a table of mounts. */
	while (swaps && getmntent_r(swaps, &swap, line, sizeof(line)))
		if (devices_have_node(devices, swap.mnt_fsname)) {
			error_set(error, ERROR_IN_USE,
				  "it is in use as swap\nRun 'swapoff %s' first" OR_FORCE, swap.mnt_fsname);
			return true;
		}
	return false;
}

static char *find_private_mount(int process, const char *pid, const TextList *devices, TextList *namespaces)
{
	char namespace[PATH_MAX];

	file_read_link(process, "ns/mnt", namespace);
	if (text_list_contains(namespaces, namespace))
		return nullptr;
	text_list_add(namespaces, namespace);

	AUTO_FREE char *mountinfo = text_format("/proc/%s/mountinfo", pid);
	return find_mount(mountinfo, devices);
}

static Usec explain_process(const TextList *devices, Error *error)
{
	AUTO_CLOSEDIR DIR *listing = directory_list(AT_FDCWD, "/proc");
	CLEANUP(text_list_clear) TextList namespaces = {};
	char command[64], group[PATH_MAX];
	Usec patience = PROCESS_PATIENCE;

	error_set(error, ERROR_IN_USE,
		  "it is open in the kernel, perhaps as part of a larger disk, or was unmounted lazily\nEnd "
		  "that use "
		  "first" OR_FORCE);

	for (const char *pid; (pid = directory_next(listing));) {
		AUTO_CLOSE int process = text_is_number(pid) ? directory_open(dirfd(listing), "%s", pid) : -1;

		if (process < 0 || FILE_READ(process, "comm", command) < 0)
			continue;

		AUTO_FREE char *target = find_private_mount(process, pid, devices, &namespaces);
		if (target) {
			error_set(error, ERROR_IN_USE,
				  "it is mounted on %s in the mount namespace of process %s (%s)\nUnmount it "
				  "there first" OR_FORCE,
				  target, pid, SHOWN(command));
			return PROCESS_PATIENCE;
		}
		if (!census_has_open(process, devices))
			continue;

		error_set(error, ERROR_IN_USE,
			  "it is open in process %s (%s)\nEnd that process first" OR_FORCE, pid,
			  SHOWN(command));
		FILE_READ(process, "cgroup", group);
		if (!strstr(command, "udev") && !strstr(group, "/systemd-udevd.service"))
			return PROCESS_PATIENCE;
		patience = UDEV_PATIENCE;
	}
	return patience;
}

Usec usage_explain(const char *disk_name, Error *error)
{
	CLEANUP(text_list_clear) TextList devices = {};

	block_list_devices(disk_name, &devices);

	AUTO_FREE char *target = find_mount(HOST_MOUNTS, &devices);

	if (target) {
		error_set(error, ERROR_IN_USE, "it is mounted on %s\nUnmount it first" OR_FORCE, target);
		return 0;
	}

	if (find_holder(&devices, error) || find_swap(&devices, error) || find_loop(&devices, error))
		return 0;
	return explain_process(&devices, error);
}

/* All of device-mapper is one holder to the kernel, so it lets a volume be set up beside a gate. */
static bool lies_on_export(const char *name, Error *error)
{
	CLEANUP(text_list_clear) TextList stack = {};

	text_list_add(&stack, name);
	for (size_t i = 0; i < stack.count; i++) {
		AUTO_CLOSE int directory = directory_open(AT_FDCWD, "/sys/class/block/%s", stack.items[i]);
		AUTO_CLOSEDIR DIR *above = directory_list(directory, "holders"),
				  *below = directory_list(directory, "slaves");

		for (const char *holder; i > 0 && (holder = directory_next(above));)
			if (is_gate_device(holder)) {
				error_set(error, ERROR_IN_USE,
					  "it lies on /dev/%s, which is exported for writing",
					  stack.items[i]);
				return true;
			}
		for (const char *lower; (lower = directory_next(below));)
			if (!text_list_contains(&stack, lower))
				text_list_add(&stack, lower);
	}
	return false;
}

static int check_disk(const Found *found, TextList *devices, Error *error)
{
	AUTO_CLOSE int directory = block_open_number(found->device),
		       claim = found_open(found, O_RDONLY | O_EXCL);
	char name[DISK_NAME_SIZE] = "";
	uint64_t read_only = false;

	block_device_name(directory, name);
	block_list_devices(name, devices);
	if (file_read_numbers(directory, "ro", &read_only, 1) > 0 && read_only)
		return error_set(error, ERROR_DENIED, "it is read-only");
	if (claim != -EBUSY)
		return lies_on_export(name, error) ? -1 : 0;
	usage_explain(name, error);
	return -1;
}

int usage_check_writable(const Found *found, Error *error)
{
	CLEANUP(text_list_clear) TextList devices = {};
	AUTO_FREE char *link = text_format("/proc/self/fd/%d", found->fd);
	char path[PATH_MAX];

	if (found->device && check_disk(found, &devices, error) < 0)
		return -1;
	if (!found->device) {
		file_read_link(AT_FDCWD, link, path);
		text_list_add(&devices, text_after(path, "/dev/") ?: path);
	}
	return find_swap(&devices, error) || census_find_writer(&devices, error) ? -1 : 0;
}
