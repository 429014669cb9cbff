#include "kernel/mounts.h"

#include <blkid.h>
#include <libmount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "model/observation.h"

DEFINE_CLEANUP(struct libmnt_table *, mnt_unref_table)
DEFINE_CLEANUP(struct libmnt_iter *, mnt_free_iter)

static dev_t find_device(struct libmnt_fs *mount)
{
	const char *source = mnt_fs_get_srcpath(mount);
	struct stat status;

	if (major(mnt_fs_get_devno(mount)) != 0)
		return mnt_fs_get_devno(mount);

	/* Btrfs and FUSE report a number of their own. */
	if (source && text_after(source, "/dev/") && stat(source, &status) == 0 && S_ISBLK(status.st_mode))
		return status.st_rdev;
	return 0;
}

void mounts_visit(const char *mountinfo, MountVisitor visit, void *context)
{
	CLEANUP(mnt_unref_table_pointer) struct libmnt_table *table = mnt_new_table_from_file(mountinfo);
	CLEANUP(mnt_free_iter_pointer) struct libmnt_iter *iterator = must(mnt_new_iter(MNT_ITER_FORWARD));
	struct libmnt_fs *mount;

	while (table && mnt_table_next_fs(table, iterator, &mount) == 0) {
		dev_t device = find_device(mount);
		char disk_name[DISK_NAME_SIZE];

		if (device && blkid_devno_to_wholedisk(device, disk_name, sizeof(disk_name), nullptr) == 0)
			visit(disk_name, device, mnt_fs_get_target(mount), context);
	}
}
