#include "kernel/dm.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/dm-ioctl.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include "base/memory.h"
#include "base/text.h"

typedef struct DmCall {
	struct dm_ioctl head;
	struct dm_target_spec target;
	char parameters[256];
} DmCall;

static int call(unsigned long command, const char *name, DmCall *data)
{
	AUTO_CLOSE int control = open("/dev/mapper/control", O_RDWR | O_CLOEXEC);

	data->head.version[0] = DM_VERSION_MAJOR;
	data->head.data_size = sizeof(*data);
	data->head.data_start = offsetof(DmCall, target);
	TEXT_COPY(data->head.name, name);
	return control < 0 || ioctl(control, command, data) < 0 ? -errno : 0;
}

int dm_create(const char *name, const char *uuid, unsigned minor)
{
	DmCall data = { .head = { .flags = DM_PERSISTENT_DEV_FLAG, .dev = makedev(0, minor) } };

	TEXT_COPY(data.head.uuid, uuid);
	return call(DM_DEV_CREATE, name, &data);
}

int dm_read(const char *name, DmTable *table)
{
	DmCall data = { .head.flags = DM_STATUS_TABLE_FLAG };
	int r = call(DM_TABLE_STATUS, name, &data);

	*table = (DmTable){ 0 };
	if (r < 0 || data.head.target_count == 0)
		return r;

	table->sectors = data.target.length;
	table->read_only = data.head.flags & DM_READONLY_FLAG;
	TEXT_COPY(table->type, data.target.target_type);
	TEXT_COPY(table->parameters, data.parameters);
	return 0;
}

int dm_load(const char *name, const DmTable *table)
{
	DmCall data = {
		.head = { .flags = table->read_only ? DM_READONLY_FLAG : 0, .target_count = 1 },
		.target.length = table->sectors,
	};

	TEXT_COPY(data.target.target_type, table->type);
	TEXT_COPY(data.parameters, table->parameters);

	int r = call(DM_TABLE_LOAD, name, &data);
	return r < 0 ? r : call(DM_DEV_SUSPEND, name, &(DmCall){ .head.flags = DM_SKIP_LOCKFS_FLAG });
}

int dm_remove(const char *name, bool when_closed)
{
	return call(DM_DEV_REMOVE, name, &(DmCall){ .head.flags = when_closed ? DM_DEFERRED_REMOVE : 0 });
}
