/* The verbs on sessions. */
#include "verb/verbs.h"

const Verb verb_session_list = {
	.name = "session list",
	.arguments = "",
	.summary = "list the sessions",
	.details = "List this host's sessions: those to servers, and those that clients have to it.",
	.examples = "session list\nsession list --role server -o name,device_names",
	.options = LIST_OPTIONS | WITH(ROLE),
	.run = run_list,
	.table = &session_fields,
};

const Verb verb_session_show = {
	.name = "session show",
	.arguments = "SESSION",
	.summary = "show one session and its paths",
	.details = "Show all that is known of one session.",
	.examples = "session show app1@storage1",
	.options = WITH(ROLE),
	.run = run_show,
	.table = &session_fields,
};

const Verb verb_session_set = {
	.name = "session set",
	.arguments = "SESSION",
	.summary = "change its policy or its retries",
	.details = "Change how a client's session spreads I/O, or how often it retries a lost path.",
	.examples = "session set app1@storage1 --policy round-robin\nsession set app1@storage1 "
		    "--max-reconnects 10",
	.options = WITH(POLICY) | WITH(MAX_RECONNECTS) | WITH(TIMEOUT),
	.run = run_change,
	.method = "SetSession",
};

const Verb verb_session_reconnect = {
	.name = "session reconnect",
	.arguments = "SESSION",
	.summary = "connect all its paths now",
	.details = "Connect each path of a client's session that is down, without waiting for the driver's "
		   "next try.",
	.examples = "session reconnect app1@storage1",
	.options = WITH(TIMEOUT),
	.force = "cut the connected paths first; outstanding I/O fails",
	.run = run_change,
	.method = "ReconnectSession",
};

const Verb verb_session_disconnect = {
	.name = "session disconnect",
	.arguments = "SESSION",
	.summary = "cut all its paths",
	.details = "Cut every path, which fails all I/O and so needs --force. On a client, they stay down "
		   "until\n"
		   "'session reconnect'. On a server, the client connects again by itself.",
	.examples = "session disconnect app1@storage1 --force",
	.options = WITH(ROLE) | WITH(TIMEOUT),
	.force = "do it although I/O will fail",
	.run = run_change,
	.method = "DisconnectSession",
};

const Verb verb_session_reset_stats = {
	.name = "session reset-stats",
	.arguments = "SESSION",
	.summary = "set its paths' counters to zero",
	.details = "Set the counters that 'path list' shows to zero, on this host.",
	.examples = "session reset-stats app1@storage1",
	.options = WITH(ROLE) | WITH(TIMEOUT),
	.run = run_change,
	.method = "ResetStats",
};
