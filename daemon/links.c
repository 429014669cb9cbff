#include "links.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-device.h>

#include "base/bus-names.h"
#include "base/file.h"
#include "kernel/block.h"
#include "log.h"
#include "transport/transport.h"

/* A udev that handles nothing for this long is taken to be stopped. */
constexpr Usec UDEV_PATIENCE = 3 * SEC;

struct Links {
	Host *host;
	int names;
	sd_device_monitor *monitor;
	Usec udev_deadline; /* 0 if nothing can be waiting for udev. */
};

static bool udev_is_running(void)
{
	return access("/run/udev/control", F_OK) == 0;
}

static void expect_udev(Links *links)
{
	links->udev_deadline = links->udev_deadline ?: clock_now() + UDEV_PATIENCE;
}

int link_check_free(const char *name, Error *error)
{
	AUTO_FREE char *path = text_format(LINK_DIRECTORY "/%s", name);
	struct stat status;

	if (lstat(path, &status) == 0 && !S_ISLNK(status.st_mode))
		return error_set(
			error, ERROR_CONFLICT,
			"%s exists and is not a link: something wrote to it while it was not mapped\n"
			"Move it away, or choose another name with --name.",
			path);
	return 0;
}

static int make_link(const Mapping *mapping, Error *error)
{
	static const char draft[] = LINK_DIRECTORY "/.draft";
	AUTO_FREE char *path = mapping_device(mapping);
	AUTO_FREE char *target = text_format("../%s", mapping_top(mapping));
	int r;

	if (symlink(target, path) == 0)
		return 0;

	/* udev removes the directory along with the last link, which may be at any moment. */
	for (int attempt = 0; (r = symlink(target, draft)) < 0 && attempt < 3; attempt++)
		if (errno == EEXIST)
			unlink(draft);
		else
			mkdir(LINK_DIRECTORY, 0755);

	if (r < 0 || rename(draft, path) < 0)
		return error_set(error, ERROR_FAILED, "cannot create %s: %m", path);
	return 0;
}

static int announce(Links *links, Mapping *mapping, Error *error)
{
	AUTO_FREE char *file = text_format("%" PRIu64, mapping->sequence);
	AUTO_FREE char *content = text_format(NAME_PROPERTY "=%s\n", mapping->spec.name);
	CLEANUP(text_list_clear) TextList devices = {};
	bool held = *mapping->hold.uuid;
	/* udev leaves a disk alone that has no name, as is the one beneath a hold. The hold has its own. */
	int r = held ? 0 : file_replace(links->names, file, content);

	if (r < 0)
		return error_set(error, ERROR_FAILED, "cannot write to " NAMES_DIRECTORY ": %s",
				 strerror(-r));
	mapping->link.announced = true;
	if (!udev_is_running())
		return 0;

	/* A hold has its name from the start, so the kernel's own event serves. */
	mapping->link.awaited_events += held && !mapping->link.known_to_udev;
	block_list_devices(mapping_top(mapping), &devices);
	for (size_t i = held; i < devices.count; i++) {
		AUTO_FREE char *path = text_format("/sys/class/block/%s/uevent", devices.items[i]);

		/* LVM looks at an ordinary disk only when it is added. */
		mapping->link.awaited_events +=
			file_write(AT_FDCWD, path, "%s " OUR_EVENT, held ? "change" : "add") == 0;
	}
	expect_udev(links);
	return 0;
}

static void add_link(Links *links, Mapping *mapping)
{
	Link *link = &mapping->link;
	bool restored = link->announced;
	Error error;

	link->made = (restored || announce(links, mapping, &error) == 0) && make_link(mapping, &error) == 0;
	link->known_to_udev |= restored && udev_is_running();
	if (link->made)
		return;

	/* A disk that was handed out may be in use, so it stays. */
	log_message(LOG_ERR, "%s", error.text);
	if (!restored)
		mapping_fail(mapping, &error);
}

void links_update(Links *links, Mapping *mapping)
{
	bool wanted = mapping->managed && mapping->named && mapping_top(mapping);
	bool building = *mapping->hold.uuid && mapping->object.busy;

	if (wanted && !building && !mapping->link.made && mapping->goal == MAPPING_ATTACHED) {
		add_link(links, mapping);
	} else if (!wanted && mapping->link.made) {
		AUTO_FREE char *path = text_format(LINK_DIRECTORY "/%s", mapping->spec.name);

		unlink(path);
		mapping->link.made = false;
	}
	if (!link_is_settled(&mapping->link))
		expect_udev(links);
}

void links_forget(Links *links, const Mapping *mapping)
{
	AUTO_FREE char *file = text_format("%" PRIu64, mapping->sequence);

	if (mapping->link.announced)
		unlinkat(links->names, file, 0);
}

void links_tick(Links *links, Usec now)
{
	Object *object;

	if (!links->udev_deadline || now < links->udev_deadline)
		return;
	links->udev_deadline = 0;

	TAILQ_FOREACH(object, &links->host->all, all_link) {
		Mapping *mapping = object->kind == OBJECT_MAPPING ? (Mapping *)object : nullptr;
		Link *link = mapping ? &mapping->link : nullptr;

		if (link && !link_is_settled(link) && (link->made || mapping->goal != MAPPING_ATTACHED)) {
			link->awaited_events = 0;
			link->known_to_udev &= link->made;
			object_touch(object);
		}
	}
}

static const char *property(sd_device *device, const char *key)
{
	const char *value;

	return sd_device_get_property_value(device, key, &value) < 0 ? nullptr : value;
}

static void count_event(Mapping *mapping)
{
	if (mapping->link.awaited_events == 0)
		return;
	if (--mapping->link.awaited_events == 0)
		object_touch(&mapping->object);
}

static void on_our_event_handled(Links *links, sd_device *device)
{
	char disk_name[DISK_NAME_SIZE];

	TEXT_COPY(disk_name, basename(property(device, "DEVPATH") ?: ""));
	if (text_equal(property(device, "DEVTYPE"), "partition"))
		*(strrchr(disk_name, 'p') ?: disk_name) = '\0';

	Mapping *mapping = host_find_hold(links->host, property(device, "DM_UUID"))
				   ?: index_get(&links->host->disks, disk_name);
	if (!mapping)
		return;
	mapping->link.known_to_udev |= text_equal(property(device, NAME_PROPERTY), mapping->spec.name);
	count_event(mapping);
}

static void on_hold_handled(Links *links, sd_device *device)
{
	Mapping *mapping = index_get(&links->host->holds, property(device, "DM_UUID") ?: "");

	/* A read-only one has an earlier event, for which udev makes only some of the links. */
	if (mapping && !property(device, "DISK_RO") && !TAKE(mapping->link.known_to_udev, true))
		count_event(mapping);
}

/* Also of the name alone, from a hold that stays until it is closed. */
static void on_removal_handled(Links *links, sd_device *device)
{
	Mapping *mapping = index_get(&links->host->mappings, property(device, NAME_PROPERTY) ?: "");

	if (mapping && (*mapping->hold.uuid || !text_equal(property(device, "DEVTYPE"), "disk") ||
			strtoull(property(device, "DISKSEQ") ?: "", nullptr, 10) != mapping->sequence))
		mapping = nullptr;
	mapping = mapping ?: index_get(&links->host->holds, property(device, "DM_UUID") ?: "");
	if (mapping) {
		mapping->link.known_to_udev = false;
		object_touch(&mapping->object);
	}
}

static int on_udev_event(sd_device_monitor *monitor, sd_device *device, void *context)
{
	Links *links = context;

	if (links->udev_deadline)
		links->udev_deadline = clock_now() + UDEV_PATIENCE;
	if (text_equal(property(device, "SYNTH_UUID"), OUR_EVENT))
		on_our_event_handled(links, device);
	else if (text_equal(property(device, "ACTION"), "remove") ||
		 (property(device, "DM_UUID") && !property(device, NAME_PROPERTY)))
		on_removal_handled(links, device);
	else
		on_hold_handled(links, device);
	return 0;
}

static bool has_disk(const Links *links, const char *name)
{
	const Mapping *mapping = index_get(&links->host->mappings, name);

	return mapping && mapping->managed && mapping->disk.sequence;
}

void links_sweep(Links *links)
{
	AUTO_CLOSEDIR DIR *link_files = directory_list(AT_FDCWD, LINK_DIRECTORY);
	AUTO_CLOSEDIR DIR *name_files = directory_list(links->names, ".");
	char text[PATH_MAX];

	/* Links to partitions are udev's. */
	for (const char *name; (name = directory_next(link_files));) {
		file_read_link(dirfd(link_files), name, text);
		if ((transport_of_disk(basename(text)) ||
		     (text_after(text, "../dm-") && faccessat(dirfd(link_files), name, F_OK, 0) < 0)) &&
		    !has_disk(links, name))
			unlinkat(dirfd(link_files), name, 0);
	}
	for (const char *file; (file = directory_next(name_files));)
		if (!host_find_hold(links->host, file) &&
		    (FILE_READ(links->names, file, text) < 0 ||
		     !has_disk(links, text_after(text, NAME_PROPERTY "=") ?: "")))
			unlinkat(links->names, file, 0);
}

int links_new(Manager *manager, Links **result, Error *error)
{
	Links *links = *result = NEW(Links);
	int r;

	links->host = &manager->host;
	mkdir(NAMES_DIRECTORY, 0755);
	links->names = directory_open(AT_FDCWD, NAMES_DIRECTORY);
	if (links->names < 0)
		return error_set(error, ERROR_FAILED, "cannot open " NAMES_DIRECTORY ": %s",
				 strerror(-links->names));

	if ((r = sd_device_monitor_new(&links->monitor)) < 0 ||
	    (r = sd_device_monitor_filter_add_match_subsystem_devtype(links->monitor, "block", nullptr)) <
		    0 ||
	    (r = sd_device_monitor_attach_event(links->monitor, manager->event)) < 0 ||
	    (r = sd_device_monitor_start(links->monitor, on_udev_event, links)) < 0)
		return error_set(error, ERROR_FAILED, "cannot listen to udev: %s", strerror(-r));
	sd_device_monitor_set_receive_buffer_size(links->monitor, 16 << 20);
	return 0;
}

void links_free(Links *links)
{
	if (!links)
		return;
	sd_device_monitor_unref(links->monitor);
	close_pointer(&links->names);
	free(links);
}
