#include "steps/gate.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "kernel/block.h"
#include "kernel/dm.h"
#include "kernel/identity.h"
#include "kernel/loop.h"
#include "kernel/module.h"
#include "kernel/route.h"
#include "kernel/usage.h"
#include "steps/succession.h"
#include "transport/transport.h"

typedef struct Gate {
	const GateOrder *order;
	char uuid[32];
	DmTable table;
	dev_t backing; /* What the table leads to: the source, or a loop device on it. */
	dev_t disk;    /* The source, unless it is a file. */
	int held;      /* Keeps a new backing what it is until the table holds it. */
} Gate;

static void gate_clear(Gate *gate)
{
	close_pointer(&gate->held);
}

static int kernel_error(int r, Error *error)
{
	return r >= 0 ? 0
		      : error_set(error, ERROR_FAILED,
				  "the kernel refused to set up its device: %s\nSee the kernel log.",
				  strerror(-r));
}

static int read_gate(Gate *gate, const GateOrder *order)
{
	char *rest;

	*gate = (Gate){ .order = order, .held = -1 };
	snprintf(gate->uuid, sizeof(gate->uuid), "RNBD-GATE-%u", order->number);

	int r = dm_read(gate->uuid, &gate->table);
	if (text_equal(gate->table.type, "linear")) {
		unsigned long major_number = strtoul(gate->table.parameters, &rest, 10);

		gate->backing = makedev(major_number, strtoul(rest + 1, nullptr, 10));
	}
	return r;
}

/* Only a loop device refuses each single write, and leaves its disk free for this host to mount. */
static bool needs_loop(const GateOrder *order)
{
	return order->read_only || text_after(order->identity, "file:");
}

/* The kernel gives a device's number to no other while it is held, but its medium or LUN can change. */
static bool still_leads_to_source(Gate *gate)
{
	gate->disk = gate->backing;
	if (!gate->backing)
		return false;
	/* A file whose server does not answer is not gone. */
	if (needs_loop(gate->order) && loop_refresh(gate->order->number, &gate->disk) < 0)
		gate->disk = 0;

	AUTO_CLOSE int directory = block_open_number(gate->disk ?: gate->backing);
	return directory != -ENOENT &&
	       !(gate->disk && identity_was_replaced(directory, gate->order->identity));
}

static int shut(Gate *gate)
{
	gate->table = (DmTable){ gate->table.sectors ?: 1, "error", .read_only = true };
	gate->backing = 0;
	return dm_load(gate->uuid, &gate->table);
}

static int attach_loop(Gate *gate, const Found *found, Error *error)
{
	const GateOrder *order = gate->order;
	AUTO_CLOSE int source = found_open(found, order->read_only ? O_RDONLY : O_RDWR);
	AUTO_CLOSE int directory = found->device ? block_open_number(found->device) : -1;
	uint64_t block_size = SECTOR_SIZE;
	struct stat status;

	if (source < 0)
		return error_set(error, ERROR_DENIED,
				 "cannot open %s: %s\nFor a source that cannot be written, use --access ro.",
				 order->source, strerror(-source));
	if (found->device && file_read_numbers(directory, "queue/logical_block_size", &block_size, 1) < 0)
		file_read_numbers(directory, "../queue/logical_block_size", &block_size, 1);
	if (module_load("loop", "CONFIG_BLK_DEV_LOOP", error) < 0 ||
	    kernel_error(gate->held = loop_attach(order->number, source, block_size, order->read_only),
			 error) < 0)
		return -1;

	fstat(gate->held, &status);
	gate->backing = status.st_rdev;
	return 0;
}

static int find_source(Gate *gate, Error *error)
{
	CLEANUP(found_clear) Found found = FOUND_NOTHING;
	const GateOrder *order = gate->order;

	if (gate->backing && kernel_error(shut(gate), error) < 0)
		return -1;
	if (identity_find(order->source, order->identity, &found, error) < 0)
		return -1;
	if (!order->read_only && !order->claimed && usage_check_writable(&found, error) < 0)
		return error_set(
			error, error->code,
			"%s cannot be offered for writing: %.*s\nEnd that first, or use --access ro.",
			order->source, error_cause_length(error), error->text);

	gate->disk = found.device;
	if (needs_loop(order))
		return attach_loop(gate, &found, error);
	gate->backing = found.device;
	return kernel_error(gate->held = found_open(&found, O_RDONLY), error);
}

static int lead_to_source(Gate *gate, Source *source, Error *error)
{
	AUTO_CLOSE int backing = block_open_number(gate->backing), disk = block_open_number(gate->disk);
	DmTable table = { .type = "linear", .read_only = !gate->order->writable };

	if (file_read_numbers(backing, "size", &table.sectors, 1) < 0 || table.sectors == 0)
		return error_set(error, ERROR_INVALID,
				 "%s is empty\nGive a file its size first, as with 'truncate -s 1G'.",
				 gate->order->source);
	if (gate->disk)
		block_device_name(disk, source->kernel_name);
	source->quiet = !gate->disk || faccessat(disk, "partition", F_OK, 0) == 0;
	source->size = table.sectors * SECTOR_SIZE;
	snprintf(table.parameters, sizeof(table.parameters), "%u:%u 0", major(gate->backing),
		 minor(gate->backing));

	return kernel_error(dm_ensure(gate->uuid, &table), error);
}

static void report(const GateOrder *order, GateReport *result)
{
	Gate gate;
	int r = read_gate(&gate, order);

	result->known = r == 0 || r == -ENXIO;
	result->open = gate.backing != 0;
	result->writable = result->open && !gate.table.read_only;
}

static int prepare_host(const Step *step, Error *error)
{
	return transports[step->transport]->load_server(error) < 0
		       ? -1
		       : module_load("dm_mod", "CONFIG_BLK_DEV_DM", error);
}

static int mend(const GateOrder *order, GateReport *result, Error *error)
{
	CLEANUP(gate_clear) Gate gate;
	int r = read_gate(&gate, order);

	if (r != -ENXIO && kernel_error(r, error) < 0)
		return -1;

	bool intact = still_leads_to_source(&gate);
	result->lost = !intact && gate.backing;
	if (!intact && find_source(&gate, error) < 0)
		return -1;

	AUTO_FREE char *name = text_format("rnbd-gate-%u", order->number);
	if (r == -ENXIO && kernel_error(dm_create(gate.uuid, name, order->number), error) < 0)
		return -1;
	return lead_to_source(&gate, &result->source, error);
}

int gate_open(const Step *step, Outcome *outcome)
{
	AUTO_CLOSE int turn = succession_enter(step, step->gate.number, &outcome->error);
	int r = turn < 0 || prepare_host(step, &outcome->error) < 0
			? -1
			: mend(&step->gate, &outcome->gate, &outcome->error);

	report(&step->gate, &outcome->gate);
	return r;
}

int gate_close(const Step *step, Outcome *outcome)
{
	AUTO_CLOSE int turn = succession_enter(step, step->gate.number, &outcome->error);
	Gate gate;

	/* A fence must not fail for want of room in /run. */
	if (turn < 0 && outcome->error.code == ERROR_CANCELLED)
		return -1;
	error_clear(&outcome->error);

	int r = read_gate(&gate, &step->gate);
	if (r == 0 && step->gate.flush && gate.backing && !step->gate.read_only)
		r = block_flush_number(gate.backing);
	if (r == 0)
		r = dm_remove(gate.uuid, false);

	/* The driver keeps the gate, and its number for it, until the client lets go. It leads nowhere. */
	outcome->gate.fenced = r == -EBUSY;
	if (r == -EBUSY && (r = shut(&gate)) == 0)
		r = dm_remove(gate.uuid, true);
	if (needs_loop(&step->gate))
		loop_remove(step->gate.number);
	return r == -ENXIO || r == -ENOENT ? 0 : kernel_error(r, &outcome->error);
}

int gate_identify(const Step *step, Outcome *outcome)
{
	CLEANUP(found_clear) Found found = FOUND_NOTHING;

	/* One that exists already has a gate, and waits for an adapter. */
	if (identity_find(step->gate.source, step->gate.identity, &found, &outcome->error) < 0 ||
	    (!step->gate.number && rdma_require(&outcome->error) < 0) ||
	    prepare_host(step, &outcome->error) < 0)
		return -1;
	TEXT_COPY(outcome->gate.identity, found.identity);
	return 0;
}
