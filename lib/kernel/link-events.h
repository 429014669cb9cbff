/* Events of network links and their addresses. They say only that it is time to look again. */
#pragma once

int link_events_open(void); /* Returns a negative errno on failure. */

/* Takes all that are queued. Returns whether an address may have come. */
bool link_events_drain(int fd);
