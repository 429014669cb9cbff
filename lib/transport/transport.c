#include "transport/transport.h"

#include "transport/rnbd/rnbd.h"

const Transport *const transports[TRANSPORT_COUNT] = {
	[TRANSPORT_RNBD] = &rnbd_transport,
};

const Transport *transport_of_disk(const char *disk_name)
{
	for (size_t i = 0; i < TRANSPORT_COUNT; i++)
		if (text_is_number(text_after(disk_name, transports[i]->disk_prefix)))
			return transports[i];
	return nullptr;
}
