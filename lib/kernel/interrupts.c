#include "kernel/interrupts.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

/* A list such as 0-3,8. */
static size_t read_processors(int directory, const char *file, unsigned *processors, size_t room)
{
	char text[4096], *rest = text;
	size_t count = 0;

	FILE_READ(directory, file, text);
	for (char *range; (range = strsep(&rest, ",")) && *range;) {
		unsigned long first = strtoul(range, &range, 10),
			      last = *range ? strtoul(range + 1, nullptr, 10) : first;

		while (first <= last && count < room)
			processors[count++] = first++;
	}
	return count;
}

/* The effective processor follows a change only with the next interrupt. */
static bool read_processor(const char *vector, unsigned *processor)
{
	AUTO_CLOSE int directory = directory_open(AT_FDCWD, "/proc/irq/%s", vector);
	unsigned list[2] = {};
	bool known = read_processors(directory, "smp_affinity_list", list, 2) == 1 ||
		     read_processors(directory, "effective_affinity_list", list, 1) == 1;

	*processor = list[0];
	return known;
}

static int is_vector(const struct dirent *entry)
{
	return text_is_number(entry->d_name);
}

void interrupts_read(int adapter, Interrupts *interrupts)
{
	/* A virtio link is a child of the PCI device. */
	AUTO_CLOSE int device =
		directory_open(adapter, faccessat(adapter, "msi_irqs", F_OK, 0) == 0 ? "." : "..");
	AUTO_FREE struct dirent **names = nullptr;
	int count = scandirat(device, "msi_irqs", &names, is_vector, versionsort);

	interrupts->count = 0;
	interrupts->near_count = read_processors(device, "local_cpulist", interrupts->near, PROCESSORS_MAX);
	for (int i = 0; i < count; i++) {
		if (interrupts->count < VECTORS_MAX &&
		    read_processor(names[i]->d_name, &interrupts->vectors[interrupts->count].processor))
			interrupts->vectors[interrupts->count++].number =
				strtoul(names[i]->d_name, nullptr, 10);
		free(names[i]);
	}
}

bool interrupts_are_piled(const Interrupts *interrupts)
{
	for (size_t i = 1; i < interrupts->count; i++)
		if (interrupts->vectors[i].processor != interrupts->vectors[0].processor)
			return false;
	return interrupts->count > 1 && interrupts->near_count > 1;
}

int interrupt_move(unsigned number, const char *processors)
{
	AUTO_FREE char *path = text_format("/proc/irq/%u/smp_affinity_list", number);

	return file_write(AT_FDCWD, path, "%s", processors);
}

bool irqbalance_runs(void)
{
	AUTO_CLOSEDIR DIR *sockets = directory_list(AT_FDCWD, "/run/irqbalance");

	return directory_next(sockets);
}
