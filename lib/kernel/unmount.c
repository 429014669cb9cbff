#include "kernel/unmount.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mount.h>

#include "base/file.h"
#include "base/index.h"
#include "kernel/block.h"
#include "kernel/mounts.h"

constexpr Usec RETRY_PAUSE = 200 * MSEC;

typedef struct Stack {
	TextList devices; /* From the bottom up. */
	Index known;
	TextList targets; /* In the order of mounting. */
} Stack;

static void stack_clear(Stack *stack)
{
	index_clear(&stack->known);
	text_list_clear(&stack->devices);
	text_list_clear(&stack->targets);
}

static void add_device(Stack *stack, const char *name)
{
	if (index_get(&stack->known, name))
		return;
	text_list_add(&stack->devices, name);
	index_put(&stack->known, stack->devices.items[stack->devices.count - 1], stack);
}

static void add_devices_above(Stack *stack, const char *name)
{
	AUTO_FREE char *path = text_format("/sys/class/block/%s/holders", name);
	AUTO_CLOSEDIR DIR *holders = directory_list(AT_FDCWD, path);
	CLEANUP(text_list_clear) TextList partitions = {};

	block_list_devices(name, &partitions);
	for (size_t i = 0; i < partitions.count; i++)
		add_device(stack, partitions.items[i]);
	for (const char *holder; (holder = directory_next(holders));)
		add_device(stack, holder);
}

static void note_mount(const char *disk_name, dev_t device, const char *target, void *context)
{
	Stack *stack = context;

	if (index_get(&stack->known, disk_name))
		text_list_add(&stack->targets, target);
}

/* Returns whether nothing is left. */
static bool unmount_once(Stack *stack)
{
	bool all = true;

	text_list_clear(&stack->targets);
	mounts_visit(HOST_MOUNTS, note_mount, stack);
	for (size_t i = stack->targets.count; i-- > 0;)
		all &= umount2(stack->targets.items[i], UMOUNT_NOFOLLOW) == 0;
	return all;
}

/* A mount in another namespace is not in our table, but it claims its device. */
static bool is_claimed(const char *name)
{
	AUTO_FREE char *path = text_format("/sys/class/block/%s/holders", name), *node = block_node(name);
	AUTO_CLOSEDIR DIR *holders = directory_list(AT_FDCWD, path);

	if (directory_next(holders))
		return false;

	AUTO_CLOSE int fd = open(node, O_RDONLY | O_EXCL | O_CLOEXEC);
	return fd < 0 && errno == EBUSY;
}

static bool any_is_claimed(const Stack *stack)
{
	for (size_t i = 0; i < stack->devices.count; i++)
		if (is_claimed(stack->devices.items[i]))
			return true;
	return false;
}

void unmount_all_on(const TextList *disk_names, Usec patience)
{
	CLEANUP(stack_clear) Stack stack = {};
	Usec deadline = clock_now() + patience;

	for (size_t i = 0; i < disk_names->count; i++)
		add_device(&stack, disk_names->items[i]);
	for (size_t i = 0; i < stack.devices.count; i++)
		add_devices_above(&stack, stack.devices.items[i]);

	/* What uses a mount may still be stopping: nothing told systemd that it needs the network. */
	while ((!unmount_once(&stack) || any_is_claimed(&stack)) && clock_now() < deadline)
		usleep(RETRY_PAUSE);
	unmount_once(&stack);
	for (size_t i = 0; i < stack.targets.count; i++)
		mount(nullptr, stack.targets.items[i], nullptr, MS_REMOUNT | MS_RDONLY, nullptr);
	if (any_is_claimed(&stack))
		sync();

	for (size_t i = stack.devices.count; i-- > 0;) {
		AUTO_FREE char *node = block_node(stack.devices.items[i]);
		AUTO_CLOSE int fd = open(node, O_RDONLY | O_CLOEXEC);

		fsync(fd);
	}
}
