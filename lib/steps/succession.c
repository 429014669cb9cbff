#include "steps/succession.h"

#include <fcntl.h>

#include "base/bus-names.h"

#define TURNS_FILE RUNTIME_DIRECTORY "/turns"

int succession_enter(const Step *step, uint64_t number, Error *error)
{
	const struct flock byte = { .l_type = F_WRLCK, .l_start = (off_t)number, .l_len = 1 };
	AUTO_CLOSE int fd = open(TURNS_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0 || fcntl(fd, F_OFD_SETLKW, &byte) < 0)
		return error_set(error, ERROR_FAILED, "cannot lock " TURNS_FILE ": %m");
	if (getppid() != step->daemon)
		return error_set(error, ERROR_CANCELLED, "its daemon has ended");
	return TAKE(fd, -1);
}
