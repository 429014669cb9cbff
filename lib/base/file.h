/* Small files, as in sysfs and /run. All return a negative errno on failure. */
#pragma once

#include <dirent.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define FILE_READ(directory, name, array) file_read(directory, name, array, sizeof(array))

[[gnu::format(printf, 2, 3)]]
int directory_open(int parent, const char *format, ...);
DIR *directory_list(int parent, const char *name); /* nullptr on failure. */
const char *directory_next(DIR *listing);          /* Skips "." and "..". LISTING may be nullptr. */

/* Reads one line, without its newline. */
int file_read(int directory, const char *name, char *buffer, size_t size);
/* Reads up to COUNT numbers from one line, and returns how many there were. */
int file_read_numbers(int directory, const char *name, uint64_t *numbers, int count);
/* Writes to a file that exists, in one write(). */
[[gnu::format(printf, 3, 4)]]
int file_write(int directory, const char *name, const char *format, ...);
/* Readers see the old content or the new. Does not flush: for tmpfs. */
int file_replace(int directory, const char *name, const char *content);

/* Reads to the end, and adds a NUL. -EFBIG if there is more than LIMIT. */
int file_read_whole(int fd, size_t limit, char **content, size_t *size);
/* Makes PATH's folders as needed. The old content or the new survives a power cut. nullptr removes it. */
int file_commit(const char *path, const char *content, mode_t mode);

/* TARGET is empty if it is no link. */
void file_read_link(int directory, const char *name, char target[static PATH_MAX]);
