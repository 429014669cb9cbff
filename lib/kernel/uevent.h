/* Events straight from the kernel. sd-device hears only what udev passes on, and udev may be absent. */
#pragma once

typedef struct Uevent {
	char buffer[8192];
	const char *action;
	const char *subsystem;
	const char *name;
	const char *synthetic; /* The UUID that someone wrote to the device's uevent file, or "0"; else
				  nullptr. */
} Uevent;

int uevent_open(void);

/* Returns 1 for an event, 0 if none is queued, and -ENOBUFS if some were lost. */
int uevent_receive(int fd, Uevent *event);
