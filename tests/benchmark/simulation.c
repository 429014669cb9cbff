/*
 * A kernel that does everything at once. Linked with rnbdd, it takes the place of the worker, the driver and
 * device-mapper, so that what is left to time is the daemon's own code.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/eventfd.h>

#include "kernel/hold.h"
#include "kernel/uevent.h"
#include "transport/transport.h"
#include "worker/workers.h"

constexpr int DISKS_MAX = 100000;
constexpr int DISK_SIZE = 1 << 20;

struct Task {
	Step step;
	StepDone done;
	void *owner, *subject;
	TAILQ_ENTRY(Task) link;
};

struct Workers {
	sd_event_source *source;
	TAILQ_HEAD(, Task) tasks;
};

static const AddressPair pair = { { ADDRESS_IPV4, 0, { 192, 0, 2, 1 } },
				  { ADDRESS_IPV4, 0, { 192, 0, 2, 2 } } };

/* By sequence number, which is also the number in their names. */
static DiskReport disks[DISKS_MAX];
static uint64_t last_sequence, disk_count;
static const char *news; /* The disk that has changed. */

static DiskReport *find_disk(const char *text)
{
	DiskReport *report = &disks[strtoul(text + strcspn(text, "0123456789"), nullptr, 10) % DISKS_MAX];

	return report->disk.sequence ? report : nullptr;
}

static int read_disk(const char *name, DiskReport *report)
{
	if (!find_disk(name))
		return -ENODEV;
	*report = *find_disk(name);
	return 0;
}

static int read_session(Role role, const char *name, bool detailed, SessionReport *report)
{
	report->settings = (SessionSettings){ POLICY_MIN_INFLIGHT, -1 };
	report->path_count = 1;
	report->paths[0] = (PathReport){ pair, .connected = true };
	return disk_count > 0 ? 0 : -ENOENT;
}

static void list_sessions(Role role, TextList *names)
{
}

static void visit_served(const char *disk_name, ServedVisitor visit, void *context)
{
}

const Transport rnbd_transport = { "rnbd", { "", "" }, read_disk, list_sessions, read_session, visit_served };

int hold_read(const char *uuid, Hold *hold)
{
	const DiskReport *report = find_disk(uuid);

	if (!report)
		return -ENXIO;
	*hold = (Hold){ .sound = true, .open = true, .queueing = true, .size = DISK_SIZE };
	snprintf(hold->name, sizeof(hold->name), "dm-%u", (unsigned)report->disk.sequence);
	return 0;
}

int hold_release(const char *uuid)
{
	return 0;
}

int uevent_open(void)
{
	return eventfd(0, EFD_CLOEXEC);
}

int uevent_receive(int fd, Uevent *event)
{
	event->subsystem = "block";
	event->action = "online";
	event->synthetic = nullptr;
	event->name = TAKE(news, nullptr);
	return event->name != nullptr;
}

static void attach(const Step *step)
{
	DiskReport *report = &disks[++last_sequence % DISKS_MAX];

	report->disk = (Disk){ "", last_sequence, DISK_SIZE, 512, ACCESS_RW, .open = true };
	snprintf(report->disk.name, sizeof(report->disk.name), "rnbd%u", (unsigned)last_sequence);
	TEXT_COPY(report->session, step->session);
	TEXT_COPY(report->remote, step->remote);
	news = report->disk.name;
	disk_count++;
}

static void run(const Step *step, Outcome *outcome)
{
	switch (step->kind) {
	case STEP_LOOK_UP:
		pair_list_add(&outcome->contact.pairs, &pair);
		break;
	case STEP_PROBE:
		outcome->pairs = step->pairs;
		outcome->reach[0] = REACH_LISTENING;
		break;
	case STEP_ATTACH:
		attach(step);
		break;
	case STEP_BUILD_HOLD:
		outcome->witness.size = DISK_SIZE;
		break;
	case STEP_DETACH:
		find_disk(step->disk.name)->disk.sequence = 0;
		disk_count--;
		break;
	case STEP_IDENTIFY:
		snprintf(outcome->gate.identity, IDENTITY_SIZE, IDENTITY_OF_BOOT "%.100s", step->gate.source);
		break;
	case STEP_OPEN_GATE:
		outcome->gate = (GateReport){ true, true, step->gate.writable, .source.size = DISK_SIZE };
		break;
	default:
		break;
	}
}

static int on_turn(sd_event_source *source, void *context)
{
	Workers *workers = context;
	AUTO_FREE Task *task = TAILQ_FIRST(&workers->tasks);
	AUTO_FREE Outcome *outcome = NEW(Outcome);

	TAILQ_REMOVE(&workers->tasks, task, link);
	run(&task->step, outcome);
	if (task->done)
		task->done(task->owner, task->subject, &task->step, outcome);
	return sd_event_source_set_enabled(source, workers_busy(workers));
}

int workers_new(sd_event *event, Workers **result, Error *error)
{
	Workers *workers = *result = NEW(Workers);

	TAILQ_INIT(&workers->tasks);
	if (sd_event_add_defer(event, &workers->source, on_turn, workers) < 0)
		return error_set(error, ERROR_FAILED, "cannot set up the event loop");
	return sd_event_source_set_enabled(workers->source, SD_EVENT_OFF);
}

void workers_free(Workers *workers)
{
	if (workers)
		sd_event_source_disable_unref(workers->source);
	free(workers);
}

bool workers_busy(const Workers *workers)
{
	return !TAILQ_EMPTY(&workers->tasks);
}

void workers_replace(Workers *workers)
{
}

Task *workers_submit(Workers *workers, const Step *step, StepDone done, void *owner, void *subject)
{
	Task *task = NEW(Task);

	*task = (Task){ *step, done, owner, subject };
	TAILQ_INSERT_TAIL(&workers->tasks, task, link);
	sd_event_source_set_enabled(workers->source, SD_EVENT_ON);
	return task;
}

void task_abandon(Task *task)
{
	task->done = nullptr;
}
