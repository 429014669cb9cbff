/* The verbs on ports, links and queues. */
#include <stdio.h>

#include "verb/verbs.h"

static bool has_error(json_object *rows)
{
	JSON_FOREACH(row, rows)
		if (text_equal(json_get_text(row, "status"), "error"))
			return true;
	return false;
}

/* Each command stands alone on its line, to be copied. */
static void print_fixes(json_object *findings)
{
	CLEANUP(text_list_clear) TextList printed = {};

	JSON_FOREACH(finding, findings) {
		const char *fix = json_get_text(finding, "fix");

		if (!fix || text_list_contains(&printed, fix))
			continue;
		printf("\nTo fix %s:\n  %s\n", json_get_text(finding, "check"), fix);
		text_list_add(&printed, fix);
	}
}

/* An empty word, as from a variable that is not set, must not widen the command to everything. */
static int run_report(const Command *command, Error *error)
{
	AUTO_JSON json_object *rows = nullptr;
	Columns columns;

	if (text_equal(command_argument(command, 0), ""))
		return error_set(error, ERROR_INVALID, "the argument is empty\nUsage: rnbd-tool %s %s",
				 command->verb->name, command->verb->arguments);
	if (columns_choose(&columns, command->verb->table, &command->values[OPTION_OUTPUT], error) < 0 ||
	    !(rows = fetch_by_method(command, error)))
		return -1;

	print_rows(command, &columns, rows);
	if (!command_option(command, OPTION_JSON) && !command_option(command, OPTION_OUTPUT))
		print_fixes(rows);
	return !has_error(rows) ? 0
				: error_exit_status(command->verb == &verb_fabric_ping ? ERROR_UNREACHABLE
										       : ERROR_FAILED);
}

const Verb verb_fabric_list = {
	.name = "fabric list",
	.arguments = "",
	.summary = "list the RDMA ports",
	.details = "List each port of this host's RDMA devices, with its network link.",
	.examples = "fabric list\nfabric list -o device,port,gids",
	.options = LIST_OPTIONS,
	.run = run_report,
	.method = "ListFabric",
	.table = &port_fields,
};

const Verb verb_fabric_check = {
	.name = "fabric check",
	.arguments = "[SERVER]",
	.summary = "find faults, and say how to fix them",
	.details = "Check this host, and the paths to SERVER or else to the servers that it uses.\nFail if "
		   "any finding is an error.",
	.examples = "fabric check\nfabric check storage1",
	.options = LIST_OPTIONS | WITH(TIMEOUT),
	.run = run_report,
	.method = "CheckFabric",
	.table = &finding_fields,
};

const Verb verb_fabric_ping = {
	.name = "fabric ping",
	.arguments = "SERVER",
	.summary = "measure each path to a server",
	.details =
		"Measure round trips and bandwidth to the rnbdd on SERVER. Each path is loaded for a second.",
	.examples = "fabric ping storage1",
	.options = LIST_OPTIONS | WITH(TIMEOUT),
	.run = run_report,
	.method = "Ping",
	.table = &ping_fields,
};

const Verb verb_fabric_setup = {
	.name = "fabric setup",
	.arguments = "NETDEV",
	.summary = "set a network link up for RDMA",
	.details = "Set what is asked and read it back. If one setting fails, all are set back.",
	.examples = "fabric setup eth0 --soft --persist\nfabric setup eth0 --mtu 4200 --vlan 100 --priority "
		    "3 --address 192.0.2.1/24 --dry-run",
	.options = LIST_OPTIONS | WITH(SOFT) | WITH(SOFT_IWARP) | WITH(MTU) | WITH(VLAN) | WITH(PRIORITY) |
		   WITH(TOS) | WITH(ROCE_VERSION) | WITH(ADDRESS) | WITH(PERSIST) | WITH(FORGET) |
		   WITH(DRY_RUN) | WITH(TIMEOUT),
	.force = "change a link that a network manager configures",
	.run = run_report,
	.method = "SetUpLink",
	.table = &setting_fields,
};

const Verb verb_tune = {
	.name = "tune",
	.arguments = "[DEVICE]",
	.summary = "tune block queues and interrupts",
	.details = "Give DEVICE, or all mappings, the queue settings of a fast disk, and spread interrupts "
		   "that\nare piled on one processor. A saved mapping is tuned again at each boot.",
	.examples = "tune --dry-run\ntune db",
	.options = LIST_OPTIONS | WITH(DRY_RUN) | WITH(TIMEOUT),
	.run = run_report,
	.method = "Tune",
	.table = &setting_fields,
};
