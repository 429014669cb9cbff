#include "command.h"

const Option options[OPTION_COUNT] = {
	[OPTION_NAME] = { "name", "NAME", "what to call it; default: the last part of its path", "name" },
	[OPTION_TO] = { "to", "CLIENT[,CLIENT]", "who may map it: host names, addresses or subnets",
			"clients", .repeatable = true },
	[OPTION_FROM] = { "from", "CLIENT[,CLIENT]", "only these clients", "clients", .repeatable = true },
	[OPTION_BARE] = { "bare", NULL, "for clients without rnbdd: print the command that maps it", "bare" },
	[OPTION_PATH] = { "path", "[SRC@]DST", "use this path; repeatable; default: all that reach SERVER",
			  "paths", .repeatable = true },
	[OPTION_SESSION] = { "session", "SESSION", "the session to use; default: HOST@SERVER", "session" },
	[OPTION_ACCESS] = { "access", "MODE", "rw, ro, or migration for two writers; default: rw, if allowed",
			    "access", access_names },
	[OPTION_POLICY] = { "policy", "POLICY", "min-inflight, round-robin or min-latency", "policy",
			    policy_names },
	[OPTION_HOLD] = { "hold", "DURATION",
			  "keep I/O waiting through an outage; default: 10min; 0 fails it", "hold" },
	[OPTION_PORT] = { "port", "N", "the server's RDMA port; default: 1234", "port" },
	[OPTION_POLL_QUEUES] = { "poll-queues", "N", "queues for polled I/O, in a session of its own",
				 "poll_queues" },
	[OPTION_MAX_RECONNECTS] = { "max-reconnects", "N", "attempts for a lost path; -1 for no limit",
				    "max_reconnects" },
	[OPTION_PERSIST] = { "persist", NULL, "save it, so that it returns at boot", "persist" },
	[OPTION_TRANSIENT] = { "transient", NULL, "do not save it", "transient" },
	[OPTION_FORGET] = { "forget", NULL, "also remove it from the saved configuration", "forget" },
	[OPTION_DRY_RUN] = { "dry-run", NULL, "print what would change, and change nothing", "dry_run" },
	[OPTION_PRUNE] = { "prune", NULL, "also remove what is not listed, unless it is in use", "prune" },
	[OPTION_ALL] = { "all", NULL, "every mapping, except those made by other means", "all",
			 .letter = 'a' },
	[OPTION_FORCE] = { "force", NULL, NULL, "force", .letter = 'f' },
	[OPTION_ROLE] = { "role", "ROLE", "client or server, on a host that is both", "role", role_names },
	[OPTION_TIMEOUT] = { "timeout", "DURATION", "give up after this long, such as 500ms, 30s or 2min",
			     "timeout" },
	[OPTION_OUTPUT] = { "output", "COLUMNS", "the columns to show; +COLUMNS adds to the usual ones",
			    .letter = 'o', .repeatable = true },
	[OPTION_NO_HEADINGS] = { "no-headings", NULL, "leave out the headings", .letter = 'n' },
	[OPTION_JSON] = { "json", NULL, "print one JSON value, also on failure", .letter = 'j' },
	[OPTION_HELP] = { "help", NULL, "show this help", .letter = 'h' },
	[OPTION_VERSION] = { "version", NULL, "show the version" },
};

const char *option_help(OptionId option, const Verb *verb)
{
	return option == OPTION_FORCE && verb ? verb->force : options[option].help;
}
