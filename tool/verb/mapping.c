/* The verbs on mappings. */
#include "base/parse.h"
#include "verb/verbs.h"

#define DEVICE_HELP "DEVICE is a mapping's name, /dev/rnbd/NAME, rnbdN or /dev/rnbdN."

static int write_map(sd_bus_message *call, const Command *command)
{
	int r = sd_bus_message_append(call, "s", command_argument(command, 0));

	return r < 0 ? r : message_append_texts(call, &command->arguments, 1);
}

static int run_map(const Command *command, Error *error)
{
	return run_change_with(command, write_map, error);
}

const Verb verb_map = {
	.name = "map",
	.arguments = "SERVER REMOTE...",
	.summary = "attach a server's disks",
	.details = "Attach each REMOTE and print its /dev/rnbd/NAME. REMOTE is an export's name or, if "
		   "SERVER runs\n"
		   "only the kernel module, a block device's path.\n"
		   "SERVER is a host name or an address. Each address of it that RDMA reaches gives a path.",
	.examples = "map storage1 db --persist\n"
		    "map storage1 logs mail --access ro\n"
		    "map 192.0.2.2 /dev/sdb --path 192.0.2.2 --path 198.51.100.1@198.51.100.2",
	.options = WITH(NAME) | WITH(PATH) | WITH(SESSION) | WITH(ACCESS) | WITH(POLICY) | WITH(HOLD) |
		   WITH(PORT) | WITH(POLL_QUEUES) | WITH(PERSIST) | WITH(TIMEOUT),
	.run = run_map,
	.method = "Map",
	.result_key = "device",
};

static int write_unmap(sd_bus_message *call, const Command *command)
{
	return message_append_texts(call, &command->arguments, 0);
}

static int run_unmap(const Command *command, Error *error)
{
	return run_change_with(command, write_unmap, error);
}

const Verb verb_unmap = {
	.name = "unmap",
	.arguments = "[DEVICE...]",
	.summary = "detach disks",
	.details =
		"Detach each DEVICE, unless it is in use. One that is saved returns at boot.\n" DEVICE_HELP,
	.examples = "unmap db\nunmap --all",
	.options = WITH(ALL) | WITH(FORGET) | WITH(TIMEOUT),
	.force = "also if it is in use; its outstanding I/O fails",
	.run = run_unmap,
	.method = "Unmap",
	.idle_notice = "is not mapped",
};

const Verb verb_list = {
	.name = "list",
	.arguments = "",
	.summary = "list the mappings",
	.details = "List this host's mappings, including those made by other means.",
	.examples = "list\nlist -o +kernel_device,session\nlist --json",
	.options = LIST_OPTIONS,
	.run = run_list,
	.table = &mapping_fields,
};

const Verb verb_show = {
	.name = "show",
	.arguments = "DEVICE",
	.summary = "show one mapping and its paths",
	.details = "Show all that is known of one mapping.\n" DEVICE_HELP,
	.examples = "show db\nshow /dev/rnbd0 --json",
	.run = run_show,
	.table = &mapping_fields,
};

/* 0 leaves the size to the server. */
static int read_size(const Command *command, uint64_t *size, Error *error)
{
	const char *text = command_argument(command, 1);

	*size = 0;
	if (text && parse_size("size", text, size, error) < 0)
		return -1;
	if (text && *size == 0)
		return error_set(error, ERROR_INVALID,
				 "a disk cannot have the size 0\nTo detach it, use 'rnbd-tool unmap'.");
	return 0;
}

static int write_resize(sd_bus_message *call, const Command *command)
{
	uint64_t size;

	read_size(command, &size, &(Error){});
	return sd_bus_message_append(call, "st", command_argument(command, 0), size);
}

static int run_resize(const Command *command, Error *error)
{
	uint64_t size;

	return read_size(command, &size, error) < 0 ? -1 : run_change_with(command, write_resize, error);
}

const Verb verb_resize = {
	.name = "resize",
	.arguments = "DEVICE [SIZE]",
	.summary = "follow a disk that changed its size",
	.details = "Give DEVICE the size that its disk now has on the server. A size past the disk's end is "
		   "refused.\n"
		   "SIZE is in bytes, or K, M, G or T. A server that runs only the kernel module cannot tell "
		   "it.",
	.examples = "resize db\nresize db 2T",
	.options = WITH(TIMEOUT),
	.force = "also shrink it, which cuts off its end",
	.run = run_resize,
	.method = "Resize",
};

const Verb verb_remap = {
	.name = "remap",
	.arguments = "DEVICE",
	.summary = "let a failed mapping carry I/O again",
	.details =
		"Check once more that DEVICE is the same disk and has lost nothing, and have it reopened.\n"
		"With a hold of 0 and a server without rnbdd, nothing can be checked.",
	.examples = "remap db\nremap db --force",
	.force = "accept another disk, another writer's changes, or lost writes",
	.options = WITH(TIMEOUT),
	.run = run_change,
	.method = "Remap",
};

const Verb verb_wait = {
	.name = "wait",
	.arguments = "DEVICE",
	.summary = "wait until a mapping carries I/O",
	.details = "Wait until DEVICE is ready or degraded. With --timeout, it need not be mapped yet.",
	.examples = "wait db --timeout 30s",
	.options = WITH(TIMEOUT),
	.run = run_change,
	.method = "Wait",
};
