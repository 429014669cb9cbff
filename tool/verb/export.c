/* The verbs on what a server offers. */
#include "verb/verbs.h"

/* The daemon has another working directory. */
static int write_source(sd_bus_message *call, const Command *command)
{
	const char *source = command_argument(command, 0);
	AUTO_FREE char *directory = *source && *source != '/' ? get_current_dir_name() : nullptr;
	AUTO_FREE char *path = text_format("%s%s%s", directory ?: "", directory ? "/" : "",
					   text_after(source, "./") ?: source);

	return sd_bus_message_append(call, "s", path);
}

static int run_add(const Command *command, Error *error)
{
	return run_change_with(command, write_source, error);
}

const Verb verb_export_add = {
	.name = "export add",
	.arguments = "SOURCE",
	.summary = "offer a disk or a file to clients",
	.details = "Offer SOURCE, a block device or a file, to the clients named, and to nobody else.\n"
		   "A client is a host name, an address or a subnet. Run it again to add more.\n"
		   "The export is saved, and returns at boot.",
	.examples = "export add /dev/sdb --name db --to app1\n"
		    "export add /srv/images/base.img --to 192.0.2.0/24 --access ro\n"
		    "export add /dev/vg0/old --to legacy1 --bare",
	.options = WITH(NAME) | WITH(TO) | WITH(ACCESS) | WITH(BARE) | WITH(TRANSIENT) | WITH(TIMEOUT),
	.run = run_add,
	.method = "AddExport",
	.result_key = "client_commands",
};

const Verb verb_export_remove = {
	.name = "export remove",
	.arguments = "EXPORT",
	.summary = "stop offering it",
	.details = "Take an export away from all its clients, or from some. Its data is not touched.",
	.examples = "export remove db\nexport remove db --from app2 --force",
	.options = WITH(FROM) | WITH(TIMEOUT),
	.force = "fence a client that has it open: no write lands afterwards",
	.run = run_change,
	.method = "RemoveExport",
	.idle_notice = "is not exported, or not to those clients",
};

const Verb verb_export_rotate = {
	.name = "export rotate",
	.arguments = "EXPORT",
	.summary = "give it new secret paths",
	.details = "Replace the secret paths of an export, after one may have become known. Clients map it "
		   "as before.",
	.examples = "export rotate db",
	.options = WITH(FROM) | WITH(TIMEOUT),
	.force = "fence a client that has it open under the old path",
	.run = run_change,
	.method = "RotateExport",
	.result_key = "client_commands",
};

const Verb verb_export_list = {
	.name = "export list",
	.arguments = "",
	.summary = "list the exports and who uses them",
	.details = "List what this host offers, to whom, and who has it open.",
	.examples = "export list\nexport list -o name,kernel_device,identity",
	.options = LIST_OPTIONS,
	.run = run_list,
	.table = &export_fields,
};

const Verb verb_namespace_list = {
	.name = "namespace list",
	.arguments = "",
	.summary = "list what each client can see",
	.details = "List this server's clients, the addresses that they are known by, and their exports.",
	.examples = "namespace list",
	.options = LIST_OPTIONS,
	.run = run_list,
	.table = &namespace_fields,
};

const Verb verb_discover = {
	.name = "discover",
	.arguments = "SERVER",
	.summary = "list what a server offers this host",
	.details = "Ask the rnbdd on SERVER for the exports that this host may map.",
	.examples = "discover storage1",
	.options = LIST_OPTIONS | WITH(TIMEOUT),
	.run = run_list,
	.method = "Discover",
	.table = &offer_fields,
};
