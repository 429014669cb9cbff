#include "kernel/loop.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/loop.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

constexpr int REMOVE_ATTEMPTS = 250;
constexpr Usec REMOVE_PAUSE = 20 * MSEC;

static int control(unsigned long command, unsigned number)
{
	AUTO_CLOSE int fd = open("/dev/loop-control", O_RDWR | O_CLOEXEC);

	return fd < 0 || ioctl(fd, command, number) < 0 ? -errno : 0;
}

static int open_device(unsigned number, int mode)
{
	AUTO_FREE char *path = text_format("/dev/loop%u", number);
	int fd = open(path, mode | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int loop_attach(unsigned number, int backing, unsigned block_size, bool read_only)
{
	const struct loop_config config = {
		.fd = backing,
		.block_size = block_size,
		.info.lo_flags =
			LO_FLAGS_AUTOCLEAR | LO_FLAGS_DIRECT_IO | (read_only ? LO_FLAGS_READ_ONLY : 0),
	};
	int r = control(LOOP_CTL_ADD, number);

	if (r < 0 && r != -EEXIST)
		return r;

	AUTO_CLOSE int fd = open_device(number, O_RDWR);
	if (fd < 0)
		return fd;
	return ioctl(fd, LOOP_CONFIGURE, &config) < 0 ? -errno : TAKE(fd, -1);
}

int loop_refresh(unsigned number, dev_t *backing)
{
	AUTO_CLOSE int fd = open_device(number, O_RDONLY);
	struct loop_info64 status;

	if (fd < 0)
		return fd;
	if (ioctl(fd, LOOP_SET_CAPACITY) < 0 || ioctl(fd, LOOP_GET_STATUS64, &status) < 0)
		return -errno;
	*backing = status.lo_rdevice;
	return 0;
}

/* Letting go of its backing makes an event, for which udev opens it. */
int loop_remove(unsigned number)
{
	int r;

	for (unsigned attempt = 0;
	     (r = control(LOOP_CTL_REMOVE, number)) == -EBUSY && attempt < REMOVE_ATTEMPTS; attempt++)
		usleep(REMOVE_PAUSE);
	return r;
}
