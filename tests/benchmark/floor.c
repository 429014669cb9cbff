/* The least that any tool can do: it makes the writes on its standard input, "FILE TEXT" a line, in parallel.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

constexpr int THREADS = 32;

static void *write_lines(void *unused)
{
	char line[4096];

	while (fgets(line, sizeof(line), stdin)) {
		char *text = line;
		const char *file = strsep(&text, " ");
		int fd = open(file, O_WRONLY | O_CLOEXEC);

		if (fd < 0 || !text || write(fd, text, strlen(text)) < 0)
			err(1, "%s", file);
		close(fd);
	}
	return nullptr;
}

int main(void)
{
	pthread_t threads[THREADS];

	for (size_t i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], nullptr, write_lines, nullptr) != 0)
			errx(1, "cannot start a thread");
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], nullptr);
	return 0;
}
