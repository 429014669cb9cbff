#include "transport/rnbd/rnbd.h"

#include <errno.h>
#include <string.h>

#include "kernel/module.h"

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

const Transport rnbd_transport = {
	.disk_prefix = "rnbd",
	.subsystems = { [ROLE_CLIENT] = "rtrs-client", [ROLE_SERVER] = "rtrs-server" },
	.read_disk = rnbd_read_disk,
	.list_sessions = rnbd_list_sessions,
	.read_session = rnbd_read_session,
	.visit_served = rnbd_visit_served,
	.load_client = load_client,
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
