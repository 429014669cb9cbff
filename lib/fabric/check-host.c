/* Checks of this host's drivers and files. */
#include <fcntl.h>
#include <inttypes.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/parse.h"
#include "config/config.h"
#include "fabric/check.h"
#include "kernel/block.h"
#include "kernel/module.h"
#include "transport/transport.h"

#define RNBD transports[TRANSPORT_RNBD]
#define RELOAD "modprobe -r rnbd_server && systemctl restart rnbdd"
#define FSTAB "/etc/fstab"

DEFINE_CLEANUP(FILE *, fclose)

void check_driver(Inspection *inspection)
{
	for (Role role = ROLE_CLIENT; role < ROLE_COUNT; role++)
		if (!module_exists(RNBD->modules[role]))
			report(inspection,
			       module_exists(RNBD->modules[!role]) ? SEVERITY_WARNING : SEVERITY_ERROR,
			       text_duplicate("depmod"),
			       "this host cannot be a %s, as its kernel has no module %s: install that first",
			       role_names[role], RNBD->modules[role]);
}

void check_exposure(Inspection *inspection)
{
	ServerDriver driver;

	RNBD->read_server(&driver);
	if (!driver.loaded || driver.offers_exports_only)
		return;

	bool all = text_equal(driver.search_path, "/");
	report(inspection, all ? SEVERITY_ERROR : SEVERITY_WARNING, text_duplicate("modprobe -r rnbd_server"),
	       "any host on the fabric can open every disk %s%s: unmap the clients, unload the driver, and "
	       "use 'rnbd-tool export add'",
	       all ? "of this host" : "under ", all ? "" : SHOWN(driver.search_path));
}

/* What is configured, and for the rest what the driver has or would have. */
static ServerParameters read_wanted(const ServerDriver *driver, char **file)
{
	CLEANUP(config_clear) Config config = {};

	config_add_host(&config);
	if (file)
		*file = text_duplicate(config.server_file);
	return server_parameters_fill(config.server,
				      server_parameters_fill(driver->parameters, SERVER_DEFAULTS));
}

void check_parameters(Inspection *inspection)
{
	ServerDriver driver;

	RNBD->read_server(&driver);

	ServerParameters has = driver.parameters, wanted = read_wanted(&driver, nullptr);
	if (driver.loaded && (has.queue_depth != wanted.queue_depth || has.chunk_size != wanted.chunk_size ||
			      has.port != wanted.port))
		report(inspection, SEVERITY_WARNING, text_duplicate(RELOAD),
		       "the driver was loaded with the queue depth %d, the chunk size %s and the port %d, "
		       "not as configured: unmap all clients first",
		       has.queue_depth, SIZE_TEXT(has.chunk_size), has.port);
}

static uint64_t read_available_memory(void)
{
	char text[512];

	FILE_READ(AT_FDCWD, "/proc/meminfo", text);
	return strtoull(text_after(strstr(text, "MemAvailable:") ?: "", "MemAvailable:") ?: "", nullptr, 10)
	       << 10;
}

void check_memory(Inspection *inspection)
{
	int64_t clients = json_get_number(inspection->request, "absent_clients");
	ServerDriver driver;

	RNBD->read_server(&driver);

	AUTO_FREE char *file = nullptr;
	ServerParameters wanted = read_wanted(&driver, &file);
	uint64_t for_each_request = clients * (uint64_t)wanted.chunk_size,
		 available = read_available_memory();
	int depth = wanted.queue_depth;

	if (clients <= 0 || for_each_request * depth <= available)
		return;
	while (depth > 2 && for_each_request * depth > available / 2)
		depth /= 2;
	report(inspection, SEVERITY_WARNING,
	       file ? nullptr
		    : text_format("(set -C; echo '{\"server\": {\"queue_depth\": %d}}' >" CONFIG_DIRECTORY
				  "/server.json)",
				  depth),
	       "the sessions of the %" PRId64 " clients that are not connected would take %s of memory, and "
	       "%s is available: lower queue_depth to %d%s%s",
	       clients, SIZE_TEXT(for_each_request * wanted.queue_depth), SIZE_TEXT(available), depth,
	       file ? " in " : "", file ?: "");
}

/* By udev's links, as reading the disks could wait for minutes. */
static char *find_node(const char *source)
{
	static const char *const tags[][2] = { { "UUID=", "uuid" },
					       { "LABEL=", "label" },
					       { "PARTUUID=", "partuuid" },
					       { "PARTLABEL=", "partlabel" } };

	for (size_t i = 0; i < ELEMENTS(tags); i++) {
		const char *value = text_after(source, tags[i][0]);

		value = value ? text_after(value, "\"") ?: value : nullptr;
		if (value)
			return text_format("/dev/disk/by-%s/%.*s", tags[i][1], (int)strcspn(value, "\""),
					   value);
	}
	return text_duplicate(source);
}

static bool lies_on_mapping(const char *source)
{
	CLEANUP(text_list_clear) TextList stack = {};
	AUTO_FREE char *node = find_node(source),
		       *path = text_after(node, "/dev/") ? realpath(node, nullptr) : nullptr;

	if (text_after(node, LINK_DIRECTORY "/"))
		return true;
	text_list_add(&stack, basename(path ?: node));
	for (size_t i = 0; i < stack.count && text_after(node, "/dev/"); i++) {
		AUTO_FREE char *folder = text_format("/sys/class/block/%s/slaves", stack.items[i]);
		AUTO_CLOSEDIR DIR *below = directory_list(AT_FDCWD, folder);

		if (text_after(stack.items[i], RNBD->disk_prefix))
			return true;
		for (const char *lower; (lower = directory_next(below));)
			text_list_add(&stack, lower);
	}
	return false;
}

void check_fstab(Inspection *inspection)
{
	CLEANUP(fclose_pointer) FILE *table = fopen(FSTAB, "re");
	char line[4096], fields[sizeof(line)];

	/* A line at a time, for its number. */
	for (unsigned number = 1; table && fgets(line, sizeof(line), table); number++) {
		CLEANUP(fclose_pointer) FILE *one = fmemopen(line, strlen(line), "r");
		struct mntent entry;

		if (one && getmntent_r(one, &entry, fields, sizeof(fields)) &&
		    !hasmntopt(&entry, "_netdev") && !hasmntopt(&entry, "noauto") &&
		    lies_on_mapping(entry.mnt_fsname))
			report(inspection, SEVERITY_ERROR,
			       text_format(
				       "sed -i -E '%us/^(\\s*\\S+\\s+\\S+\\s+\\S+)\\s*/\\1 _netdev,/' " FSTAB
				       " && systemctl daemon-reload",
				       number),
			       FSTAB ", line %u: %s is on a mapping and lacks _netdev, so boot would wait "
				     "for it before there is a network",
			       number, SHOWN(entry.mnt_dir));
	}
}
