/* Block queues and interrupts, as suits a fast remote disk. */
#include "base/file.h"
#include "fabric/errand.h"
#include "fabric/fabric.h"
#include "kernel/block.h"
#include "kernel/interrupts.h"

static const struct {
	const char *file, *value;
} queue_settings[] = {
	{ "queue/scheduler", "none" }, /* The server's disk has its own. */
	{ "queue/rq_affinity", "2" },
	{ "queue/add_random", "0" },
	{ "queue/nomerges", "2" },
};

/* Of a list of choices, the one in brackets. */
static char *read_setting(int directory, const char *file)
{
	char text[256];

	FILE_READ(directory, file, text);

	const char *value = text_after(strchrnul(text, '['), "[") ?: text;
	return must(strndup(value, strcspn(value, "] ")));
}

static void tune_disk(const char *name, const Disk *disk, bool dry_run, json_object *rows)
{
	AUTO_CLOSE int directory = block_open_directory(disk);

	for (size_t i = 0; directory >= 0 && i < ELEMENTS(queue_settings); i++) {
		const char *file = queue_settings[i].file, *wanted = queue_settings[i].value;
		AUTO_FREE char *before = read_setting(directory, file);

		if (!dry_run && !text_equal(before, wanted))
			file_write(directory, file, "%s", wanted);

		AUTO_FREE char *after = dry_run ? text_duplicate(wanted) : read_setting(directory, file);
		row_add_setting(rows, name, basename(file), before, after,
				text_equal(after, wanted) ? nullptr
							  : "the kernel does not allow another value");
	}
}

static void spread(const Port *port, const Interrupts *interrupts, bool dry_run, json_object *rows)
{
	bool piled = interrupts_are_piled(interrupts), theirs = irqbalance_runs();

	for (size_t i = 0; piled && i < interrupts->count; i++) {
		AUTO_FREE char *setting = text_format("irq_%u", interrupts->vectors[i].number),
			       *before = text_format("%u", interrupts->vectors[i].processor),
			       *wanted = text_format("%u", interrupts->near[i % interrupts->near_count]);
		bool moved =
			!theirs && (dry_run || interrupt_move(interrupts->vectors[i].number, wanted) == 0);

		row_add_setting(rows, port->device, setting, before, moved ? wanted : before,
				moved    ? nullptr
				: theirs ? "irqbalance places its interrupts"
					 : "the kernel places its interrupts");
	}
}

/* Only those that are piled up: any other placement is somebody's choice. */
static void tune_interrupts(bool dry_run, json_object *rows)
{
	AUTO_FREE Interrupts *interrupts = NEW(Interrupts);
	AUTO_FABRIC Fabric fabric = {};

	fabric_read(&fabric);
	PORT_FOREACH(port, &fabric.ports) {
		AUTO_CLOSE int adapter = fabric_open_adapter(&fabric, port);

		interrupts_read(adapter, interrupts);
		if (port->number == 1)
			spread(port, interrupts, dry_run, rows);
	}
}

int errand_tune(json_object *request, json_object *rows, Error *error)
{
	bool dry_run = json_get_flag(request, "dry_run");

	JSON_FOREACH(entry, json_object_object_get(request, "disks")) {
		Disk disk = { .sequence = json_get_number(entry, "sequence") };

		TEXT_COPY(disk.name, json_get_text(entry, "disk"));
		tune_disk(json_get_text(entry, "name"), &disk, dry_run, rows);
	}
	tune_interrupts(dry_run, rows);
	return 0;
}

int tune_step(const Step *step, Outcome *outcome)
{
	AUTO_JSON json_object *rows = must(json_object_new_array());

	tune_disk("", &step->disk, false, rows);
	tune_interrupts(false, rows);
	return 0;
}
