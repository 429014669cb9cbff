#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"

constexpr int SYSFS_PAGE_SIZE = 4096;

int directory_open(int parent, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);

	int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

DIR *directory_list(int parent, const char *name)
{
	int fd = directory_open(parent, "%s", name);

	return fd < 0 ? nullptr : must(fdopendir(fd));
}

const char *directory_next(DIR *listing)
{
	const struct dirent *entry;

	while (listing && (entry = readdir(listing)))
		if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
			return entry->d_name;
	return nullptr;
}

int file_read(int directory, const char *name, char *buffer, size_t size)
{
	AUTO_CLOSE int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, buffer, size - 1);

	if (length < 0) {
		buffer[0] = '\0';
		return -errno;
	}
	if (length > 0 && buffer[length - 1] == '\n')
		length--;
	buffer[length] = '\0';
	return 0;
}

int file_read_numbers(int directory, const char *name, uint64_t *numbers, int count)
{
	char line[256], *end;
	const char *rest = line;
	int r = FILE_READ(directory, name, line);

	if (r < 0)
		return r;
	for (r = 0; r < count; r++, rest = end) {
		numbers[r] = strtoull(rest, &end, 10);
		if (end == rest)
			break;
	}
	return r > 0 ? r : -EBADMSG;
}

void file_read_link(int directory, const char *name, char target[static PATH_MAX])
{
	ssize_t length = readlinkat(directory, name, target, PATH_MAX - 1);

	/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the length is at most what was asked for. */
	target[length < 0 ? 0 : length] = '\0';
}

static int write_whole(int fd, const char *text)
{
	ssize_t written = write(fd, text, strlen(text));

	if (written < 0)
		return -errno;
	return (size_t)written == strlen(text) ? 0 : -ENOSPC;
}

int file_write(int directory, const char *name, const char *format, ...)
{
	char text[SYSFS_PAGE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (length < 0 || (size_t)length >= sizeof(text))
		return -E2BIG;

	AUTO_CLOSE int fd = openat(directory, name, O_WRONLY | O_CLOEXEC);
	return fd < 0 ? -errno : write_whole(fd, text);
}

/* Others may be able to write to the folder, so whatever has the name is not opened. */
static int open_draft(int directory, const char *draft, mode_t mode)
{
	unlinkat(directory, draft, 0);
	return openat(directory, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

int file_replace(int directory, const char *name, const char *content)
{
	const char *slash = strrchr(name, '/');
	AUTO_FREE char *draft =
		text_format("%.*s.draft-%d", slash ? (int)(slash + 1 - name) : 0, name, gettid());
	AUTO_CLOSE int fd = open_draft(directory, draft, 0644);
	int r = fd < 0 ? -errno : write_whole(fd, content);

	if (r == 0 && renameat(directory, draft, directory, name) < 0)
		r = -errno;
	if (r < 0)
		unlinkat(directory, draft, 0);
	return r;
}

int file_read_whole(int fd, size_t limit, char **content, size_t *size)
{
	FILE *stream = must(open_memstream(content, size));
	char chunk[16384];
	size_t total = 0;
	ssize_t length = 0;

	while (total <= limit && (length = read(fd, chunk, sizeof(chunk))) > 0)
		total += fwrite(chunk, 1, length, stream);

	int r = length < 0 ? -errno : total > limit ? -EFBIG : 0;
	fclose(stream);
	must(*content);
	return r;
}

static int open_made_directory(const char *path)
{
	AUTO_FREE char *copy = text_duplicate(path);
	AUTO_CLOSE int directory = directory_open(AT_FDCWD, "/");
	char *rest = copy + 1;

	for (const char *name; directory >= 0 && (name = strsep(&rest, "/"));) {
		AUTO_CLOSE int parent = TAKE(directory, -1);
		int r = mkdirat(parent, name, 0755) < 0 || fsync(parent) < 0 ? -errno : 0;

		directory = directory_open(parent, "%s", name);
		if (directory < 0 && r < 0 && r != -EEXIST)
			return r;
	}
	return TAKE(directory, -1);
}

static int write_draft(int directory, const char *draft, const char *content, mode_t mode)
{
	AUTO_CLOSE int fd = open_draft(directory, draft, mode);
	int r = fd < 0 ? -errno : write_whole(fd, content);
	return r == 0 && fsync(fd) < 0 ? -errno : r;
}

int file_commit(const char *path, const char *content, mode_t mode)
{
	const char *name = strrchr(path, '/') + 1;
	AUTO_FREE char *folder = must(strndup(path, name - 1 - path)),
		       *draft = text_format(".%s.draft", name);

	if (!content && access(path, F_OK) < 0 && errno == ENOENT)
		return 0;

	AUTO_CLOSE int directory = open_made_directory(folder);
	int r = directory < 0 ? directory : content ? write_draft(directory, draft, content, mode) : 0;
	if (r == 0 &&
	    (content ? renameat(directory, draft, directory, name) : unlinkat(directory, name, 0)) < 0)
		r = -errno;
	unlinkat(directory, draft, 0);
	return r == 0 && fsync(directory) < 0 ? -errno : r;
}
