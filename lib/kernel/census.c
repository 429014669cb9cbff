#include "kernel/census.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/index.h"
#include "export/gate.h"

/* Users by what they have open. */
typedef struct Census {
	Index users;
	TextList texts; /* Owns the keys and values. */
} Census;

static const char *name_of(const char *path)
{
	return text_after(path, "/dev/") ?: path;
}

bool devices_have_node(const TextList *devices, const char *path)
{
	return *path == '/' && text_list_contains(devices, name_of(path));
}

static void census_clear(Census *census)
{
	index_clear(&census->users);
	text_list_clear(&census->texts);
}

static void add(Census *census, const char *path, const char *user)
{
	TextList *texts = &census->texts;

	if (*path != '/' || index_get(&census->users, name_of(path)))
		return;
	text_list_add(texts, name_of(path));
	text_list_add(texts, user);
	index_put(&census->users, texts->items[texts->count - 2], texts->items[texts->count - 1]);
}

static const char *find(const Census *census, const TextList *devices)
{
	const char *user = nullptr;

	for (size_t i = 0; !user && i < devices->count; i++)
		user = index_get(&census->users, devices->items[i]);
	return user;
}

static void add_loops(Census *census, bool with_gates)
{
	AUTO_CLOSEDIR DIR *listing = directory_list(AT_FDCWD, "/sys/block");
	char backing[PATH_MAX];

	for (const char *name; (name = directory_next(listing));) {
		if (!text_after(name, "loop") || (!with_gates && is_gate_device(name)))
			continue;

		AUTO_FREE char *path = text_format("%s/loop/backing_file", name);
		FILE_READ(dirfd(listing), path, backing);
		add(census, backing, name);
	}
}

/* By the links' text: a stat() would hang on any file of a dead network file system. */
static void add_open_files(Census *census, int process, const char *pid, mode_t mode)
{
	AUTO_CLOSEDIR DIR *listing = directory_list(process, "fd");
	char target[PATH_MAX];
	struct stat link;

	for (const char *name; (name = directory_next(listing));) {
		file_read_link(dirfd(listing), name, target);
		if (*target == '/' && fstatat(dirfd(listing), name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
		    (link.st_mode & mode))
			add(census, target, pid);
	}
}

char *census_find_loop(const TextList *devices)
{
	CLEANUP(census_clear) Census census = {};

	add_loops(&census, true);
	return text_duplicate(find(&census, devices));
}

bool census_has_open(int process, const TextList *devices)
{
	CLEANUP(census_clear) Census census = {};

	add_open_files(&census, process, "", S_IRWXU);
	return find(&census, devices);
}

static void add_writers(Census *census)
{
	AUTO_CLOSEDIR DIR *listing = directory_list(AT_FDCWD, "/proc");

	add_loops(census, false);
	for (const char *pid; (pid = directory_next(listing));)
		if (text_is_number(pid) && strtol(pid, nullptr, 10) != getpid()) {
			AUTO_CLOSE int process = directory_open(dirfd(listing), "%s", pid);

			add_open_files(census, process, pid, S_IWUSR);
		}
}

/* Taking one reads the whole host. So it serves every thread that asked before it began. */
static char *find_in_shared_census(const TextList *devices)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static atomic_uint begun;
	static Census census;
	unsigned before_asking = begun;

	pthread_mutex_lock(&lock);
	if (begun == before_asking) {
		begun++;
		census_clear(&census);
		add_writers(&census);
	}
	char *user = text_duplicate(find(&census, devices));
	pthread_mutex_unlock(&lock);
	return user;
}

bool census_find_writer(const TextList *devices, Error *error)
{
	AUTO_FREE char *user = find_in_shared_census(devices);
	char command[64];

	if (text_is_number(user)) {
		AUTO_FREE char *path = text_format("/proc/%s/comm", user);

		FILE_READ(AT_FDCWD, path, command);
		error_set(error, ERROR_IN_USE, "it is open for writing in process %s (%s)", user,
			  SHOWN(command));
	} else if (user) {
		error_set(error, ERROR_IN_USE, "it is held by %s", user);
	}
	return user;
}
