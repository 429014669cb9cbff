/* A connection between a client and a server, seen from either side, and its paths. */
#pragma once

#include "model/mapping.h"

/* A server keeps a lost path or session for 30 s, and refuses its successor meanwhile. */
constexpr Usec REFUSAL_PATIENCE = 40 * SEC;

typedef enum PathGoal {
	PATH_UP,
	PATH_DOWN, /* Disconnected by the administrator. */
	PATH_REMOVED,
} PathGoal;

/* Whether a path carries anything. The driver takes half a minute to notice that it does not. */
typedef struct Pulse {
	Object object;
	Traffic traffic;
	Usec heard_at; /* When it last completed a request, or answered. */
	uint64_t sent_when_heard;
	Usec began_at;   /* Of the running step. */
	bool nudged;     /* A link of this host has changed. */
	bool silent;     /* It reads connected, and does not answer. */
	bool answers;    /* It reads disconnected, and does. */
	Usec changed_at; /* When it last came up or went down. */
	unsigned flaps;
	Usec damped_until;
} Pulse;

struct Path {
	Object object;
	Session *session;
	TAILQ_ENTRY(Path) link;

	/* Wanted. */
	AddressPair pair;
	PathGoal goal;
	bool added;    /* It was asked for by name, so it is wanted even in an unmanaged session. */
	bool force;    /* Cut it without making sure of another path. */
	bool restart;  /* Take it down before bringing it up. */
	bool shedding; /* Take it out of the kernel, and add it again when it answers. */
	bool hurry;    /* Reconnect now, rather than when the driver next tries. */

	/* Observed. */
	char kernel_name[2 * ADDRESS_TEXT_SIZE];
	bool present;
	bool connected;
	bool halted; /* We disconnected it, after which the driver never retries. */
	bool spent;  /* The driver waited for the server's goodbye in vain, and would at each reconnect. */
	Usec cut_at;
	bool reachable; /* It answered the probe before the session was opened. */
	PathDetails details;
	Error failure;
	bool transient; /* The failure is likely to pass within REFUSAL_PATIENCE. */
	Backoff backoff;
	Pulse pulse;
	int64_t recorded_reconnects; /* As an earlier daemon last saw them; -1 once compared. */
	bool logged_down;
};

struct Session {
	Object object;
	TransportId transport;
	Role role;
	char *name;
	bool retired; /* It only waits to be cleaned up; the name is free. */

	/* Wanted. */
	char *server; /* nullptr if it was set up by other means. */
	int port;     /* 0 if unknown. */
	int poll_queues;
	SessionSettings wanted;
	bool automatic; /* It is to have every path that reaches its server. */
	Backoff exploring;
	bool reset_stats;
	bool check;      /* Find out whether the server still knows the session. */
	bool restarting; /* No path may return before all were down together. */
	TAILQ_HEAD(, Path) paths;

	/* Observed. */
	bool present;
	SessionSettings settings;
	TextList served;  /* On a server: the disks that the client has open. */
	Usec probed_at;   /* When its paths were last probed. */
	Usec traffic_at;  /* When it last carried any. */
	Usec sampled_at;  /* When its disks' counters were last read. */
	bool unsettled;   /* A mapping may have writes that are not flushed. */
	bool troubled;    /* A mapping may not be trusted. */
	bool forgotten;   /* The server no longer has it, whatever its paths read. */
	Backoff asking;   /* While the server's rnbdd does not answer. */
	Usec answered_at; /* When the server last answered a request in it. */
	Usec refused_since;
	Error refusal; /* Why attaching is being retried. */
	Error failure; /* Of the last request. */
	Backoff backoff;

	/* If the server runs rnbdd. */
	bool has_channel;
	Secret pass;
	Secret server_name;
	uint64_t generation; /* Of the server's last news. */
	Usec news_due;
	Object watch; /* Asks for news, without holding up the session's own steps. */

	Index mappings; /* By remote path. */
	MappingQueue waiting;
	unsigned members, disks, open_disks;
	unsigned running, attaching, detaching; /* Steps, of its mappings. */
};

typedef struct PathCount {
	unsigned up, total;
} PathCount;

#define PATH_FOREACH(path, session)                                                                          \
	for (Path * (path) = TAILQ_FIRST(&(session)->paths); path; (path) = TAILQ_NEXT(path, link))

extern const PathDetails path_details_unknown;

Session *session_new(Host *host, TransportId transport, Role role, const char *name);
void session_free(Session *session); /* It must have no paths or mappings left. */
void session_retire(Session *session);
void session_touch_all(Session *session); /* Its mappings and paths too. */
Session *session_of_watch(const Object *watch);
Path *path_of_pulse(const Object *pulse);

/* Fails each mapping that waits to be attached. */
void session_fail_pending(Session *session, const Error *error);

bool session_is_open(const Session *session); /* In the kernel, and neither being opened nor closed. */
bool session_is_configured(const Session *session);
const char *session_server(const Session *session, char buffer[static ADDRESS_TEXT_SIZE]);
#define SESSION_SERVER(session) session_server(session, (char[ADDRESS_TEXT_SIZE]){})

int session_check_add_path(const Session *session, Error *error);

Path *session_find_path(const Session *session, const AddressPair *pair);
bool session_leads_to(const Session *session, const PairList *pairs); /* To any of their destinations. */
/* Has its server looked up again, a few times, for links that have come and for a new pass. */
void session_explore(Session *session, Usec when);
PathCount session_count_paths(const Session *session);
PairList session_pairs(const Session *session);
void session_list_paths(const Session *session, TextList *texts); /* Those that are to stay. */

Path *path_new(Session *session, const AddressPair *pair);
void path_free(Path *path);
void path_touch(Path *path);
void path_set_goal(Path *path, PathGoal goal);
void path_forget_failure(Path *path);
bool path_is_listed(const Path *path);
char *path_reason(const Path *path); /* nullptr while it is connected. */
