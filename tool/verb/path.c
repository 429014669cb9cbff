/* The verbs on paths. */
#include "verb/verbs.h"

#define PATH_HELP "PATH is [SOURCE@]DESTINATION: the client's address, and the server's."
#define EVEN_THE_LAST "also the last path that works; all I/O fails"

const Verb verb_path_list = {
	.name = "path list",
	.arguments = "[SESSION]",
	.summary = "list paths and their traffic",
	.details = "List the paths of one session, or of all.",
	.examples = "path list\npath list app1@storage1 -o +failovers,reconnects",
	.options = LIST_OPTIONS | WITH(ROLE),
	.run = run_list,
	.table = &path_fields,
};

const Verb verb_path_add = {
	.name = "path add",
	.arguments = "SESSION PATH",
	.summary = "add a path",
	.details = "Connect one more path in a client's session.\n" PATH_HELP,
	.examples = "path add app1@storage1 198.51.100.2",
	.options = WITH(TIMEOUT),
	.run = run_change,
	.method = "AddPath",
};

const Verb verb_path_remove = {
	.name = "path remove",
	.arguments = "SESSION PATH",
	.summary = "remove a path",
	.details = "Take a path out of a client's session. Its I/O moves to the others.\n" PATH_HELP,
	.examples = "path remove app1@storage1 198.51.100.2",
	.options = WITH(TIMEOUT),
	.force = EVEN_THE_LAST,
	.run = run_change,
	.method = "RemovePath",
};

const Verb verb_path_reconnect = {
	.name = "path reconnect",
	.arguments = "SESSION PATH",
	.summary = "connect a path now",
	.details = "Connect a client's path that is down, without waiting for the driver's next "
		   "try.\n" PATH_HELP,
	.examples = "path reconnect app1@storage1 198.51.100.2",
	.options = WITH(TIMEOUT),
	.force = "cut it first if it is connected, even the last one",
	.run = run_change,
	.method = "ReconnectPath",
};

const Verb verb_path_disconnect = {
	.name = "path disconnect",
	.arguments = "SESSION PATH",
	.summary = "cut a path",
	.details = "Cut a path; its I/O moves to the others. On a client, it stays down until 'path "
		   "reconnect'.\n"
		   "On a server, the client connects again by itself.\n" PATH_HELP,
	.examples = "path disconnect app1@storage1 198.51.100.1@198.51.100.2",
	.options = WITH(ROLE) | WITH(TIMEOUT),
	.force = EVEN_THE_LAST,
	.run = run_change,
	.method = "DisconnectPath",
};
