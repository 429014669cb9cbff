#include "kernel/usage.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "kernel/block.h"
#include "kernel/mounts.h"

#define OR_FORCE ", or use --force to fail its outstanding I/O."
#define PROCESS_PATIENCE (500 * MSEC)
#define UDEV_PATIENCE (20 * SEC)

DEFINE_CLEANUP(FILE *, fclose)

typedef struct MountSearch {
	const char *disk_name;
	char *target;
} MountSearch;

static void match_mount(const char *disk_name, const char *target, void *context)
{
	MountSearch *search = context;

	if (!search->target && text_equal(disk_name, search->disk_name))
		search->target = text_escape(target);
}

static char *find_mount(const char *mountinfo, const char *disk_name)
{
	MountSearch search = { .disk_name = disk_name };

	mounts_visit(mountinfo, match_mount, &search);
	return search.target;
}

static bool is_node_of(const TextList *devices, const char *path)
{
	return text_after(path, "/dev/") && text_list_contains(devices, text_after(path, "/dev/"));
}

static bool find_holder(const TextList *devices, Error *error)
{
	for (size_t i = 0; i < devices->count; i++) {
		AUTO_FREE char *path = text_format("/sys/class/block/%s/holders", devices->items[i]);
		AUTO_CLOSEDIR DIR *listing = directory_list(AT_FDCWD, path);
		const char *holder = directory_next(listing);
		char name[256];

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
	AUTO_CLOSEDIR DIR *listing = directory_list(AT_FDCWD, "/sys/block");
	char backing[PATH_MAX];

	for (const char *name; (name = directory_next(listing));) {
		if (!text_after(name, "loop"))
			continue;
		AUTO_FREE char *path = text_format("%s/loop/backing_file", name);
		if (FILE_READ(dirfd(listing), path, backing) == 0 && is_node_of(devices, backing)) {
			error_set(error, ERROR_IN_USE,
				  "it is held by %s\nDetach that with losetup first" OR_FORCE, name);
			return true;
		}
	}
	return false;
}

static bool find_swap(const TextList *devices, Error *error)
{
	CLEANUP(fclose_pointer) FILE *swaps = fopen("/proc/swaps", "re");
	char line[PATH_MAX];

	while (swaps && fgets(line, sizeof(line), swaps)) {
		line[strcspn(line, " \t")] = '\0';
		if (is_node_of(devices, line)) {
			error_set(error, ERROR_IN_USE,
				  "it is in use as swap\nRun 'swapoff %s' first" OR_FORCE, line);
			return true;
		}
	}
	return false;
}

static void read_link(int directory, const char *name, char target[static PATH_MAX])
{
	ssize_t length = readlinkat(directory, name, target, PATH_MAX - 1);

	target[length < 0 ? 0 : length] = '\0';
}

/* By the links' text: a stat() would hang on any file of a dead network file system. */
static bool has_open(int process, const TextList *devices)
{
	AUTO_CLOSEDIR DIR *listing = directory_list(process, "fd");
	char target[PATH_MAX];

	for (const char *name; (name = directory_next(listing));) {
		read_link(dirfd(listing), name, target);
		if (is_node_of(devices, target))
			return true;
	}
	return false;
}

static char *find_private_mount(int process, const char *pid, const char *disk_name, TextList *namespaces)
{
	char namespace[PATH_MAX];

	read_link(process, "ns/mnt", namespace);
	if (text_list_contains(namespaces, namespace))
		return NULL;
	text_list_add(namespaces, namespace);

	AUTO_FREE char *mountinfo = text_format("/proc/%s/mountinfo", pid);
	return find_mount(mountinfo, disk_name);
}

static Usec explain_process(const TextList *devices, Error *error)
{
	AUTO_CLOSEDIR DIR *listing = directory_list(AT_FDCWD, "/proc");
	CLEANUP(text_list_clear) TextList namespaces = { 0 };
	char command[64], group[PATH_MAX];
	Usec patience = PROCESS_PATIENCE;

	error_set(error, ERROR_IN_USE,
		  "it is open in the kernel, or was unmounted lazily with files still open\nEnd that use "
		  "first" OR_FORCE);

	for (const char *pid; (pid = directory_next(listing));) {
		AUTO_CLOSE int process = text_is_number(pid) ? directory_open(dirfd(listing), "%s", pid) : -1;

		if (process < 0 || FILE_READ(process, "comm", command) < 0)
			continue;

		AUTO_FREE char *target = find_private_mount(process, pid, devices->items[0], &namespaces);
		if (target) {
			error_set(error, ERROR_IN_USE,
				  "it is mounted on %s in the mount namespace of process %s (%s)\nUnmount it "
				  "there first" OR_FORCE,
				  target, pid, SHOWN(command));
			return PROCESS_PATIENCE;
		}
		if (!has_open(process, devices))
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
	CLEANUP(text_list_clear) TextList devices = { 0 };
	AUTO_FREE char *target = find_mount(HOST_MOUNTS, disk_name);

	if (target) {
		error_set(error, ERROR_IN_USE, "it is mounted on %s\nUnmount it first" OR_FORCE, target);
		return 0;
	}

	block_list_devices(disk_name, &devices);
	if (find_holder(&devices, error) || find_swap(&devices, error) || find_loop(&devices, error))
		return 0;
	return explain_process(&devices, error);
}
