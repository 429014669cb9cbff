/* The driver's writes for one device, and what their errnos mean. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/file.h"
#include "kernel/block.h"
#include "transport/rnbd/rnbd.h"

#define MAP_DEVICE "/sys/class/rnbd-client/ctl/map_device"
constexpr int PATHS_PER_WRITE = 6;

static int no_path_error(const Step *step, Error *error)
{
	return error_set(error, ERROR_UNREACHABLE,
			 "no path of the session %s is connected\nOnce %s is back, run 'rnbd-tool session "
			 "reconnect %s'.",
			 step->session, step->server, step->session);
}

/* What the server says when it cannot open a disk. */
static int server_error(int r, const Step *step, Error *error)
{
	switch (r) {
	case -ENOENT:
	case -ENOTDIR:
	case -ENXIO:
	case -ENODEV:
	case -ENOMEDIUM:
		return error_set(error, ERROR_NOT_FOUND,
				 "%s has no device %s\nCheck 'rnbd-tool export list' there. Without rnbdd, a "
				 "path counts from rnbd_server's dev_search_path.",
				 step->server, step->remote);
	case -ENOTBLK:
		return error_set(
			error, ERROR_NOT_FOUND,
			"%s on %s is not a block device\nTo serve a file, attach it to a loop device there.",
			step->remote, step->server);
	case -EPERM:
		return error_set(error, ERROR_IN_USE,
				 "%s on %s is already open for writing elsewhere\n"
				 "Unmap it there first, or use --access ro. --access migration admits a "
				 "second writer.",
				 step->remote, step->server);
	case -EACCES:
	case -EROFS:
		return error_set(error, ERROR_DENIED, "%s on %s is read-only\nUse --access ro.", step->remote,
				 step->server);
	case -EBUSY:
	case -ETXTBSY:
		return error_set(error, ERROR_IN_USE, "%s is in use on %s itself\nRelease it there first.",
				 step->remote, step->server);
	default:
		return 0;
	}
}

static int open_error(int r, const Step *step, Outcome *outcome)
{
	Error *error = &outcome->error;

	outcome->answered = r == 0 || server_error(r, step, error) < 0;
	if (outcome->answered)
		return r;

	switch (r) {
	case -ECONNRESET:
		outcome->transient = true;
		return error_set(error, ERROR_UNREACHABLE,
				 "%s refuses the session %s; after a crash, it holds the old one for 30 s\n"
				 "Check that no other host uses that session name, and that both ends have "
				 "the same MTU.",
				 step->server, step->session);
	case -EEXIST:
		outcome->transient = true;
		return error_set(error, ERROR_CONFLICT,
				 "the session %s already has that device, or the server has one of its "
				 "paths\nSee 'rnbd-tool list'.",
				 step->session);
	case -ECONNABORTED:
	case -ECOMM:
		return no_path_error(step, error);
	case -ETIMEDOUT:
	case -EHOSTUNREACH:
	case -ENETUNREACH:
	case -EADDRNOTAVAIL:
		return error_set(
			error, ERROR_UNREACHABLE,
			"the driver could not connect to %s\nCheck the cables, and that the server is on.",
			step->server);
	default:
		return rnbd_driver_error(r, outcome);
	}
}

static char *format_options(const Step *step)
{
	CLEANUP(text_list_clear) TextList paths = {};

	for (size_t i = 0; i < MIN(step->pairs.count, PATHS_PER_WRITE); i++)
		text_list_take(&paths, rnbd_format_pair(&step->pairs.items[i]));
	AUTO_FREE char *path_options = text_list_join(&paths, " path=");

	/* The port counts only before the paths. The end is stripped of Latin-1 spaces, so no name goes
	 * there. */
	return text_format("sessname=%s dest_port=%d path=%s device_path=%s access_mode=%s nr_poll_queues=%d",
			   step->session, step->port, path_options, step->remote,
			   access_names[step->access == ACCESS_DEFAULT ? ACCESS_RW : step->access],
			   step->poll_queues);
}

char *rnbd_format_attach_command(const Step *step)
{
	AUTO_FREE char *options = format_options(step);

	return text_format("echo '%s' >" MAP_DEVICE, options);
}

int rnbd_attach(const Step *step, Outcome *outcome)
{
	long processors = sysconf(_SC_NPROCESSORS_CONF);

	if (step->poll_queues > processors)
		return error_set(
			&outcome->error, ERROR_INVALID,
			"there cannot be more poll queues than processors\nUse at most %ld on this host.",
			processors);
	/* If the session has just gone, a write with no path leaves parallel ones waiting for ever. */
	if (step->pairs.count == 0)
		return no_path_error(step, &outcome->error);

	AUTO_FREE char *options = format_options(step);
	int r = file_write(AT_FDCWD, MAP_DEVICE, "%s", options);
	if (r == -ENOENT && access(MAP_DEVICE, F_OK) < 0)
		return error_set(&outcome->error, ERROR_UNSUPPORTED,
				 "the driver was unloaded meanwhile\nTry again.");
	return open_error(r, step, outcome);
}

int rnbd_detach(const Step *step, Outcome *outcome)
{
	AUTO_CLOSE int directory = block_open_directory(&step->disk);
	int r = directory < 0 ? directory
			      : file_write(directory, "rnbd/unmap_device", step->force ? "force" : "normal");

	if (r == -EBUSY)
		return error_set(&outcome->error, ERROR_IN_USE, "it is in use");
	return r == -ENODEV || r == -ENOENT || r == -EALREADY ? 0 : rnbd_driver_error(r, outcome);
}

int rnbd_resize(const Step *step, Outcome *outcome)
{
	AUTO_CLOSE int directory = block_open_directory(&step->disk);
	int r = directory < 0
			? directory
			: file_write(directory, "rnbd/resize", "%" PRIu64, step->new_size / SECTOR_SIZE);

	return r == -ENOENT ? no_path_error(step, &outcome->error) : rnbd_driver_error(r, outcome);
}

int rnbd_remap(const Step *step, Outcome *outcome)
{
	AUTO_CLOSE int directory = block_open_directory(&step->disk);

	if (directory < 0)
		return rnbd_driver_error(directory, outcome);

	int r = file_write(directory, "rnbd/remap_device", "1");
	return r == -EALREADY ? 0 : open_error(r, step, outcome);
}
