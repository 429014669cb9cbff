#include "steps/witness.h"

#include <blkid.h>
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/parse.h"
#include "kernel/block.h"
#include "kernel/hold.h"
#include "steps/channel.h"

constexpr int CONTENT_SIZE = 64 << 10;
#define ANOTHER_DISK(difference, ...)                                                                        \
	error_set(error, ERROR_UNSAFE,                                                                       \
		  "the server now has another disk at %s: " difference                                       \
		  "\nPut the right one back and run 'rnbd-tool remap', or accept this one with 'rnbd-tool "  \
		  "remap --force'.",                                                                         \
		  step->remote, __VA_ARGS__)

DEFINE_CLEANUP(blkid_probe, blkid_free_probe)

int witness_count(const Step *step, Witness *witness)
{
	return *step->hold.uuid ? hold_count_written(step->hold.uuid, &witness->written)
				: block_count_written(step->disk.name, &witness->written, &(uint64_t){});
}

bool witness_is_outdated(const Step *step)
{
	Witness now;

	return step->disk.access != ACCESS_RO &&
	       (witness_count(step, &now) < 0 || now.written != step->witness.written);
}

static int read_signature(int fd, uint64_t *signature)
{
	CLEANUP(blkid_free_probe_pointer) blkid_probe probe = must(blkid_new_probe());
	const char *type = "", *uuid = "", *table = "";

	if (blkid_probe_set_device(probe, fd, 0, 0) < 0 || blkid_probe_enable_partitions(probe, true) < 0 ||
	    blkid_do_fullprobe(probe) < 0)
		return -EIO;
	blkid_probe_lookup_value(probe, "TYPE", &type, nullptr);
	blkid_probe_lookup_value(probe, "UUID", &uuid, nullptr);
	blkid_probe_lookup_value(probe, "PTUUID", &table, nullptr);

	AUTO_FREE char *all = text_format("%s%s%s", type, uuid, table);
	*signature = *all ? bytes_hash(all, strlen(all)) : 0;
	return 0;
}

int witness_look(const Step *step, const Disk *disk, Outcome *outcome)
{
	AUTO_FREE char *start = must(malloc(CONTENT_SIZE));
	AUTO_CLOSE int fd = block_open_fresh(disk);
	Witness seen = outcome->witness;
	ssize_t length = fd < 0 ? -1 : pread(fd, start, CONTENT_SIZE, 0);

	/* libblkid takes some failed reads for the lack of a signature, so make sure that reads still work.
	 */
	if (length < 0 || read_signature(fd, &seen.signature) < 0 || block_read_uncached(disk, 0) < 0)
		return error_set(&outcome->error, ERROR_UNREACHABLE,
				 "%s cannot be read on %s\nCheck that disk there.", step->remote,
				 step->server);

	seen.size = disk->size;
	seen.content = bytes_hash(start, length);
	outcome->witness = seen;
	return 0;
}

int witness_settle(const Step *step, Outcome *outcome)
{
	AUTO_CLOSE int fd = block_open_fresh(&step->disk);

	outcome->witness = step->witness;
	witness_count(step, &outcome->witness);
	if (fd < 0 || (outcome->witness.written != step->witness.written && fsync(fd) < 0))
		return error_set(&outcome->error, ERROR_FAILED, "the flush failed");
	if (!*step->disk.token.text)
		return witness_look(step, &step->disk, outcome);

	/* A flush proves nothing if the disk went and came back before it. */
	if (channel_check_life(step, outcome) < 0 && outcome->heard)
		return -1;
	error_clear(&outcome->error);
	return 0;
}

static bool has_holder(const Step *step)
{
	Hold hold;

	if (hold_read(step->hold.uuid, &hold) < 0)
		return false;

	AUTO_FREE char *path = text_format("/sys/block/%s/holders", hold.name);
	AUTO_CLOSEDIR DIR *holders = directory_list(AT_FDCWD, path);
	return directory_next(holders);
}

int witness_compare(const Step *step, const Witness *now, Error *error)
{
	const Witness *then = &step->witness;
	bool signed_alike = then->signature && now->signature == then->signature;
	bool written = witness_is_outdated(step);

	if (then->size && (signed_alike ? now->size < then->size : now->size != then->size))
		return ANOTHER_DISK("it has %s, not %s", SIZE_TEXT(now->size), SIZE_TEXT(then->size));
	if (!then->content || signed_alike)
		return 0;

	/* A program that writes to the raw device may have overwritten the signature itself. */
	if (now->signature || (then->signature && (!written || step->hold.mounted || has_holder(step))))
		return ANOTHER_DISK("its %s differs", "signature");
	if (!written && step->disk.access == ACCESS_RW && now->content != then->content)
		return ANOTHER_DISK("its %s differs", "content");
	return 0;
}
