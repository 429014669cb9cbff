/* The driver's writes for sessions and paths, and what their errnos mean. */
#include <errno.h>

#include "base/file.h"
#include "transport/rnbd/rnbd.h"

static int write_session(const Step *step, const char *file, const char *value)
{
	AUTO_CLOSE int directory = rnbd_open_session(step->role, step->session);

	return directory < 0 ? directory : file_write(directory, file, "%s", value);
}

static int write_path(const Step *step, const char *path_name, const char *file)
{
	AUTO_FREE char *path = text_format("paths/%s/%s", path_name, file);

	return write_session(step, path, "1");
}

int rnbd_configure(const Step *step, Outcome *outcome)
{
	AUTO_FREE char *attempts = text_format("%d", step->settings.max_reconnects);
	int r = 0;

	if (step->settings.policy != POLICY_UNSET)
		r = write_session(step, "mpath_policy", policy_names[step->settings.policy]);
	if (r == 0 && step->settings.max_reconnects != MAX_RECONNECTS_UNSET)
		r = write_session(step, "max_reconnect_attempts", attempts);
	return rnbd_driver_error(r, outcome);
}

int rnbd_reset_stats(const Step *step, Outcome *outcome)
{
	AUTO_CLOSE int directory = rnbd_open_session(step->role, step->session);
	AUTO_CLOSEDIR DIR *paths = directory_list(directory, "paths");
	int r = paths ? 0 : -ENOENT;

	for (const char *name; r == 0 && (name = directory_next(paths));)
		r = write_path(step, name, step->role == ROLE_CLIENT ? "stats/reset_all" : "stats/rdma");
	return rnbd_driver_error(r, outcome);
}

static int connect_error(int r, const Step *step, Outcome *outcome)
{
	outcome->transient = r == -EEXIST || r == -ENOTCONN || r == -ECONNRESET || r == -EBUSY;
	switch (r) {
	case -EEXIST:
	case -ENOTCONN:
	case -ECONNRESET:
		return error_set(&outcome->error, ERROR_UNREACHABLE,
				 "%s did not take the path; it holds on to a lost one for up to 30 s\n"
				 "Try again then, or run 'rnbd-tool path disconnect' for it on the server.",
				 step->server);
	case -ENXIO:
		return error_set(
			&outcome->error, ERROR_CONFLICT,
			"the host at %s does not know the session\nCheck that the address belongs to %s.",
			ADDRESS_TEXT(&step->pair.destination), step->server);
	case -EBUSY:
		return error_set(&outcome->error, ERROR_UNREACHABLE,
				 "the driver is still busy with an earlier attempt\nTry again in 30 s.");
	case -ETIMEDOUT:
	case -EHOSTUNREACH:
		return reach_error(REACH_SILENT, &step->pair, step->port, &outcome->error);
	case -ENODEV:
	case -ENETUNREACH:
	case -EADDRNOTAVAIL:
		return reach_error(REACH_NO_ROUTE, &step->pair, step->port, &outcome->error);
	default:
		return rnbd_driver_error(r, outcome);
	}
}

int rnbd_add_path(const Step *step, Outcome *outcome)
{
	AUTO_CLOSE int directory = rnbd_open_session(step->role, step->session);
	AUTO_FREE char *pair = rnbd_format_pair(&step->pair);
	AUTO_FREE SessionReport *report = NEW(SessionReport);

	/* A second path between the same addresses makes both kernels log a warning with a stack trace. */
	if (rnbd_read_session(step->role, step->session, false, report) == 0)
		for (size_t i = 0; i < report->path_count; i++)
			if (pair_matches(&report->paths[i].pair, &step->pair))
				return 0;

	return connect_error(directory < 0 ? directory : file_write(directory, "add_path", "%s", pair), step,
			     outcome);
}

int rnbd_reconnect_path(const Step *step, Outcome *outcome)
{
	return connect_error(write_path(step, step->path_name, "reconnect"), step, outcome);
}

static int cut(const Step *step, const char *file, Outcome *outcome)
{
	int r = write_path(step, step->path_name, file);

	return r == -ENOENT || r == -ENODEV ? 0 : rnbd_driver_error(r, outcome);
}

int rnbd_remove_path(const Step *step, Outcome *outcome)
{
	return cut(step, "remove_path", outcome);
}

int rnbd_disconnect_path(const Step *step, Outcome *outcome)
{
	return cut(step, "disconnect", outcome);
}
