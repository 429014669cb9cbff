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
	union {
		struct {
			struct dm_target_spec target;
			char parameters[DM_TEXT_SIZE];
			struct dm_target_spec tail;
			char tail_parameters[8];
		};
		struct {
			uint64_t sector;
			char message[DM_TEXT_SIZE];
		};
		char text[DM_TEXT_SIZE];
	};
} DmCall;

static int call(unsigned long command, const char *uuid, DmCall *data)
{
	AUTO_CLOSE int control = open("/dev/mapper/control", O_RDWR | O_CLOEXEC);

	data->head.version[0] = DM_VERSION_MAJOR;
	data->head.data_size = sizeof(*data);
	data->head.data_start = offsetof(DmCall, target);
	TEXT_COPY(data->head.uuid, uuid);
	return control < 0 || ioctl(control, command, data) < 0 ? -errno : 0;
}

int dm_create(const char *uuid, const char *name, unsigned minor)
{
	DmCall data = { .head = { .flags = minor ? DM_PERSISTENT_DEV_FLAG : 0, .dev = makedev(0, minor) } };

	TEXT_COPY(data.head.name, name);
	return call(DM_DEV_CREATE, uuid, &data);
}

int dm_rename(const char *uuid, const char *name)
{
	DmCall now = {}, data = {};
	int r = call(DM_DEV_STATUS, uuid, &now);

	/* This call alone goes by the name. */
	TEXT_COPY(data.head.name, now.head.name);
	TEXT_COPY(data.text, name);
	return r < 0 ? r : call(DM_DEV_RENAME, "", &data);
}

static int read_target(const char *uuid, uint32_t flags, DmTable *table)
{
	DmCall data = { .head.flags = flags };
	int r = call(DM_TABLE_STATUS, uuid, &data);

	*table = (DmTable){ .device = data.head.dev,
			    .openers = data.head.open_count,
			    .doomed = data.head.flags & DM_DEFERRED_REMOVE };
	if (r < 0 || data.head.target_count == 0)
		return r;

	table->sectors = data.target.length;
	table->read_only = data.head.flags & DM_READONLY_FLAG;
	TEXT_COPY(table->type, data.target.target_type);
	TEXT_COPY(table->parameters, data.parameters);
	return 0;
}

int dm_read(const char *uuid, DmTable *table)
{
	return read_target(uuid, DM_STATUS_TABLE_FLAG, table);
}

int dm_read_status(const char *uuid, DmTable *table)
{
	return read_target(uuid, 0, table);
}

int dm_load(const char *uuid, const DmTable *table)
{
	DmCall data = { .head = { .flags = table->read_only ? DM_READONLY_FLAG : 0,
				  .target_count = table->error_sectors ? 2 : 1 } };

	data.tail = (struct dm_target_spec){ table->sectors, table->error_sectors, .target_type = "error" };
	data.target.next = offsetof(DmCall, tail) - offsetof(DmCall, target);
	data.target.length = table->sectors;
	TEXT_COPY(data.target.target_type, table->type);
	TEXT_COPY(data.parameters, table->parameters);

	int r = call(DM_TABLE_LOAD, uuid, &data);
	return r < 0 ? r
		     : call(DM_DEV_SUSPEND, uuid,
			    &(DmCall){ .head.flags = DM_SKIP_LOCKFS_FLAG | DM_NOFLUSH_FLAG });
}

int dm_ensure(const char *uuid, const DmTable *table)
{
	DmTable now;
	int r = dm_read(uuid, &now);

	if (r < 0 || (now.sectors == table->sectors && now.read_only == table->read_only &&
		      text_equal(now.type, table->type) && text_equal(now.parameters, table->parameters)))
		return r;
	return dm_load(uuid, table);
}

int dm_message(const char *uuid, const char *message, char reply[DM_TEXT_SIZE])
{
	DmCall data = {};

	TEXT_COPY(data.message, message);

	int r = call(DM_TARGET_MSG, uuid, &data);
	if (reply)
		text_copy(reply, DM_TEXT_SIZE, r == 0 && data.head.flags & DM_DATA_OUT_FLAG ? data.text : "");
	return r;
}

int dm_remove(const char *uuid, bool when_closed)
{
	return call(DM_DEV_REMOVE, uuid, &(DmCall){ .head.flags = when_closed ? DM_DEFERRED_REMOVE : 0 });
}
