/* What sysfs says about devices, sessions and paths. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/parse.h"
#include "kernel/block.h"
#include "model/session.h"
#include "transport/rnbd/rnbd.h"

#define SERVED_DEVICES "/sys/class/rnbd-server/ctl/devices"

/* The columns of stats/rdma. A server has the first four. */
enum {
	STAT_READS,
	STAT_READ_BYTES,
	STAT_WRITES,
	STAT_WRITE_BYTES,
	STAT_INFLIGHT,
	STAT_FAILOVERS,
	STAT_COUNT,
};

int rnbd_open_session(Role role, const char *name)
{
	return directory_open(AT_FDCWD, "/sys/class/%s/%s", rnbd_transport.subsystems[role], name);
}

int rnbd_read_disk(const char *name, DiskReport *report)
{
	AUTO_CLOSE int directory = directory_open(AT_FDCWD, "/sys/block/%s", name);
	char state[16], access[16];
	uint64_t poll_queues;
	Error ignored;
	int r = directory;

	if (r < 0 || (r = FILE_READ(directory, "rnbd/state", state)) < 0 ||
	    (r = FILE_READ(directory, "rnbd/session", report->session)) < 0 ||
	    (r = FILE_READ(directory, "rnbd/mapping_path", report->remote)) < 0 ||
	    (r = FILE_READ(directory, "rnbd/access_mode", access)) < 0 ||
	    (r = file_read_numbers(directory, "rnbd/nr_poll_queues", &poll_queues, 1)) < 0 ||
	    (r = block_read(directory, name, &report->disk)) < 0)
		return r;
	if (text_equal(state, "unmapped") || (r = parse_choice("", access, access_names, &ignored)) < 0)
		return -ENODEV;

	report->transport = TRANSPORT_RNBD;
	report->disk.access = r;
	report->disk.token = ticket_split(report->remote);
	report->poll_queues = (int)poll_queues;
	report->disk.open = text_equal(state, "open");
	return 0;
}

void rnbd_list_sessions(Role role, TextList *names)
{
	AUTO_FREE char *path = text_format("/sys/class/%s", rnbd_transport.subsystems[role]);
	AUTO_CLOSEDIR DIR *listing = directory_list(AT_FDCWD, path);

	for (const char *name; (name = directory_next(listing));)
		text_list_add(names, name);
}

static int64_t read_number(int directory, const char *name)
{
	uint64_t number;

	return file_read_numbers(directory, name, &number, 1) < 0 ? -1 : (int64_t)number;
}

static void read_details(int paths, const char *name, const uint64_t *stats, int count, PathDetails *details)
{
	AUTO_CLOSE int directory = directory_open(paths, "%s", name);

	*details = path_details_unknown;
	FILE_READ(directory, "hca_name", details->hca);
	details->hca_port = read_number(directory, "hca_port");
	if (count > STAT_WRITE_BYTES) {
		details->reads = (int64_t)stats[STAT_READS];
		details->writes = (int64_t)stats[STAT_WRITES];
		details->read_bytes = (int64_t)stats[STAT_READ_BYTES];
		details->write_bytes = (int64_t)stats[STAT_WRITE_BYTES];
	}
	if (count == STAT_COUNT) {
		details->inflight = (int64_t)stats[STAT_INFLIGHT];
		details->failovers = (int64_t)stats[STAT_FAILOVERS];
		details->reconnects = read_number(directory, "stats/reconnects");
		details->latency_ns = read_number(directory, "cur_latency") ?: -1;
	}
}

static bool read_path(int paths, const char *name, Role role, bool detailed, PathReport *path)
{
	AUTO_FREE char *state_path = text_format("%s/state", name),
		       *stats_path = text_format("%s/stats/rdma", name);
	uint64_t stats[STAT_COUNT] = {};
	char state[16] = "connected"; /* A server drops a path that is not. */

	if (!pair_parse(name, &path->pair) ||
	    (role == ROLE_CLIENT && FILE_READ(paths, state_path, state) < 0))
		return false;

	TEXT_COPY(path->kernel_name, name);
	path->connected = text_equal(state, "connected");

	int count = role == ROLE_CLIENT || detailed
			    ? file_read_numbers(paths, stats_path, stats,
						role == ROLE_CLIENT ? STAT_COUNT : STAT_INFLIGHT)
			    : 0;
	/* A reset under load leaves it below zero, which the driver prints unsigned. */
	if (stats[STAT_INFLIGHT] > INT32_MAX)
		stats[STAT_INFLIGHT] = 0;
	path->traffic = role == ROLE_CLIENT ? (Traffic){ stats[STAT_READS] + stats[STAT_WRITES],
							 stats[STAT_WRITES], stats[STAT_INFLIGHT] }
					    : (Traffic){};
	if (detailed)
		read_details(paths, name, stats, count, &path->details);
	return true;
}

static int read_settings(int directory, SessionSettings *settings)
{
	char policy[64], attempts[16];
	Error ignored;
	int r;

	if ((r = FILE_READ(directory, "mpath_policy", policy)) < 0 ||
	    (r = FILE_READ(directory, "max_reconnect_attempts", attempts)) < 0)
		return r;

	policy[strcspn(policy, " ")] = '\0';
	settings->policy = parse_choice("", policy, policy_names, &ignored);
	settings->max_reconnects = (int)strtol(attempts, nullptr, 10);
	return 0;
}

int rnbd_read_session(Role role, const char *name, bool detailed, SessionReport *report)
{
	AUTO_CLOSE int directory = rnbd_open_session(role, name);
	AUTO_CLOSEDIR DIR *listing = directory_list(directory, "paths");

	if (!listing)
		return directory < 0 ? directory : -errno;

	report->settings = SESSION_SETTINGS_UNSET;
	report->detailed = detailed;
	report->path_count = 0;
	for (const char *path; report->path_count < OBSERVED_PATHS_MAX && (path = directory_next(listing));)
		report->path_count +=
			read_path(dirfd(listing), path, role, detailed, &report->paths[report->path_count]);

	/* Read last: a closing session loses these files first, so its missing paths are never believed. */
	return role == ROLE_CLIENT ? read_settings(directory, &report->settings) : 0;
}

static void visit_sessions(const char *disk, ServedVisitor visit, void *context)
{
	AUTO_FREE char *path = text_format(SERVED_DEVICES "/%s/sessions", disk);
	AUTO_CLOSEDIR DIR *sessions = directory_list(AT_FDCWD, path);
	char access[16];

	for (const char *session; (session = directory_next(sessions));) {
		AUTO_FREE char *file = text_format("%s/access_mode", session);

		/* One that is just being opened or closed may be a writer. */
		FILE_READ(dirfd(sessions), file, access);
		visit(session, disk,
		      text_equal(access, "ro")          ? ACCESS_RO
		      : text_equal(access, "migration") ? ACCESS_MIGRATION
							: ACCESS_RW,
		      context);
	}
}

void rnbd_visit_served(const char *disk_name, ServedVisitor visit, void *context)
{
	AUTO_CLOSEDIR DIR *disks = disk_name ? nullptr : directory_list(AT_FDCWD, SERVED_DEVICES);

	if (disk_name)
		visit_sessions(disk_name, visit, context);
	for (const char *disk; (disk = directory_next(disks));)
		visit_sessions(disk, visit, context);
}
