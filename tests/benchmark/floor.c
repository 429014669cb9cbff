/* The least that a batch can cost: the driver's own writes, in parallel. Usage: floor map|unmap COUNT */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"

#define THREADS 32

static atomic_int next, failures;
static int count;

static int map(int number)
{
	return file_write(AT_FDCWD, "/sys/class/rnbd-client/ctl/map_device",
			  "sessname=floor path=ip:192.0.2.2 path=ip:198.51.100.2 device_path=/dev/ram%d",
			  number);
}

static int unmap(int number)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/block/rnbd%d/rnbd/unmap_device", number);
	return file_write(AT_FDCWD, path, "normal");
}

static void *work(void *verb)
{
	for (int number; (number = next++) < count;)
		failures += (text_equal(verb, "map") ? map(number) : unmap(number)) < 0;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	if (argc != 3 || parse_integer("count", argv[2], 1, 1000, &count, &(Error){ 0 }) < 0)
		return 2;
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, work, argv[1]) != 0)
			return 1;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return failures > 0;
}
