#include "transport/rnbd/rnbd.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "config/config.h"
#include "kernel/module.h"

#define SERVER_PARAMETERS "/sys/module/rnbd_server/parameters"
#define RTRS_PARAMETERS "/sys/module/rtrs_server/parameters"
#define SEARCH_PATH NAMESPACES_DIRECTORY "/%SESSNAME%"

static char *format_address(const Address *address)
{
	Address unscoped = *address;

	unscoped.scope = 0;
	if (address->scope)
		return text_format("ip:%s%%%u", ADDRESS_TEXT(&unscoped), address->scope);
	return text_format("%s%s", address->kind == ADDRESS_GID ? "" : "ip:", ADDRESS_TEXT(address));
}

char *rnbd_format_pair(const AddressPair *pair)
{
	if (pair->source.kind == ADDRESS_NONE)
		return format_address(&pair->destination);

	AUTO_FREE char *source = format_address(&pair->source);
	AUTO_FREE char *destination = format_address(&pair->destination);
	return text_format("%s@%s", source, destination);
}

int rnbd_driver_error(int r, Outcome *outcome)
{
	if (r >= 0)
		return 0;
	if (r == -ENOENT || r == -ENODEV)
		return error_set(&outcome->error, ERROR_NOT_FOUND, "it went away meanwhile");
	return error_set(
		&outcome->error, ERROR_FAILED,
		"the driver refused: %s\nIt gives the cause in the kernel log, here or on the server.",
		strerror(-r));
}

static int load_client(Error *error)
{
	return module_load("rnbd_client", "CONFIG_BLK_DEV_RNBD_CLIENT", error);
}

static int read_port(void)
{
	uint64_t port = 0;

	file_read_numbers(AT_FDCWD, SERVER_PARAMETERS "/port_nr", &port, 1);
	return (int)port;
}

static void read_server(ServerDriver *driver)
{
	uint64_t depth = 0, size = 0;

	FILE_READ(AT_FDCWD, SERVER_PARAMETERS "/dev_search_path", driver->search_path);
	file_read_numbers(AT_FDCWD, RTRS_PARAMETERS "/sess_queue_depth", &depth, 1);
	file_read_numbers(AT_FDCWD, RTRS_PARAMETERS "/max_chunk_size", &size, 1);
	driver->parameters = (ServerParameters){ (int)depth, (int)size, read_port() };
	driver->loaded = *driver->search_path;
	driver->offers_exports_only = text_equal(driver->search_path, SEARCH_PATH);
}

static char *format_parameter(const char *name, int value)
{
	return value ? text_format("%s=%d ", name, value) : text_duplicate("");
}

static int load_as_configured(Error *error)
{
	CLEANUP(config_clear) Config config = {};

	config_add_host(&config);

	AUTO_FREE char *depth = format_parameter("sess_queue_depth", config.server.queue_depth),
		       *size = format_parameter("max_chunk_size", config.server.chunk_size),
		       *port = format_parameter("port_nr", config.server.port),
		       *below = text_format("%s%s", depth, size),
		       *above = text_format("%sdev_search_path=%s", port, SEARCH_PATH);

	if (module_load_with("rtrs_server", below, "CONFIG_BLK_DEV_RNBD_SERVER", error) < 0)
		return -1;
	return module_load_with("rnbd_server", above, "CONFIG_BLK_DEV_RNBD_SERVER", error);
}

static int load_server(Error *error)
{
	char path[PATH_MAX];

	if (!module_is_loaded("rnbd_server") && load_as_configured(error) < 0)
		return -1;
	FILE_READ(AT_FDCWD, SERVER_PARAMETERS "/dev_search_path", path);
	if (text_equal(path, SEARCH_PATH))
		return 0;
	return error_set(error, ERROR_CONFLICT,
			 "rnbd_server is already loaded with dev_search_path=%s, which exposes %s to any "
			 "host on the fabric\n"
			 "Unmap its clients, run 'modprobe -r rnbd_server', and export again. Also stop "
			 "loading it at boot.",
			 SHOWN(path),
			 text_equal(path, "/") ? "every disk of this host" : "the disks under that path");
}

static int unload_server(Error *error)
{
	if (module_unload("rnbd_server", error) < 0)
		return -1;
	/* It keeps its parameters otherwise. */
	module_unload("rtrs_server", &(Error){});
	return 0;
}

const Transport rnbd_transport = {
	.disk_prefix = "rnbd",
	.subsystems = { [ROLE_CLIENT] = "rtrs-client", [ROLE_SERVER] = "rtrs-server" },
	.read_disk = rnbd_read_disk,
	.list_sessions = rnbd_list_sessions,
	.read_session = rnbd_read_session,
	.visit_served = rnbd_visit_served,
	.modules = { [ROLE_CLIENT] = "rnbd_client", [ROLE_SERVER] = "rnbd_server" },
.read_port = read_port,
.read_server = read_server,
	.format_attach_command = rnbd_format_attach_command,
	.load_client = load_client,
	.load_server = load_server,
	.unload_server = unload_server,
	.steps = {
		[STEP_ATTACH] = rnbd_attach,
		[STEP_DETACH] = rnbd_detach,
		[STEP_RESIZE] = rnbd_resize,
		[STEP_REMAP] = rnbd_remap,
		[STEP_CONFIGURE] = rnbd_configure,
		[STEP_RESET_STATS] = rnbd_reset_stats,
		[STEP_ADD_PATH] = rnbd_add_path,
		[STEP_REMOVE_PATH] = rnbd_remove_path,
		[STEP_RECONNECT_PATH] = rnbd_reconnect_path,
		[STEP_DISCONNECT_PATH] = rnbd_disconnect_path,
	},
};
