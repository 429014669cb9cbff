#include "kernel/uevent.h"

#include <errno.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/socket.h>

#include "base/memory.h"
#include "base/text.h"

constexpr int KERNEL_GROUP = 1;
constexpr int QUEUE_BYTES = 16 << 20;

int uevent_open(void)
{
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_GROUP };
	AUTO_CLOSE int fd =
		socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);

	if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0)
		return -errno;

	/* With less, an overflow only costs a rescan. */
	setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &(int){ QUEUE_BYTES }, sizeof(int));
	return TAKE(fd, -1);
}

int uevent_receive(int fd, Uevent *event)
{
	ssize_t length = recv(fd, event->buffer, sizeof(event->buffer) - 1, 0);
	const char *path = "";

	if (length < 0)
		return errno == ENOBUFS ? -ENOBUFS : 0;

	event->buffer[length] = '\0';
	event->action = event->subsystem = "";
	event->synthetic = nullptr;
	for (const char *entry = event->buffer; entry < event->buffer + length; entry += strlen(entry) + 1) {
		event->action = text_after(entry, "ACTION=") ?: event->action;
		event->subsystem = text_after(entry, "SUBSYSTEM=") ?: event->subsystem;
		path = text_after(entry, "DEVPATH=") ?: path;
		event->synthetic = text_after(entry, "SYNTH_UUID=") ?: event->synthetic;
	}
	event->name = basename(path);
	return 1;
}
