#include "boot/follower.h"

#include <fnmatch.h>
#include <string.h>
#include <systemd/sd-bus.h>

#include "base/bus-cleanup.h"
#include "base/bus-names.h"
#include "log.h"

#define SYSTEMD "org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager"
#define LOGINS "systemd-user-sessions.service"

/* Without news for this long, a server is taken to be away. */
constexpr Usec PATIENCE = 3 * SEC;
/* What lies on a mapping, such as a volume, comes a little after it. */
constexpr Usec AFTERMATH = 10 * SEC;

typedef struct Follower {
	sd_bus *systemd;
	TextList given_up; /* Units that did not start, for want of another. */
	bool device_timed_out;
	uint32_t waiting;
	Usec arrival_at; /* Of the last mapping, or of the daemon. */
} Follower;

static int on_job_removed(sd_bus_message *signal, void *context, sd_bus_error *unused)
{
	Follower *follower = context;
	const char *unit, *result;

	if (sd_bus_message_read(signal, "uoss", nullptr, nullptr, &unit, &result) <= 0)
		return 0;

	/* One that somebody else has started or stopped since is no longer ours. */
	text_list_remove(&follower->given_up, unit);
	follower->device_timed_out |= text_equal(result, "timeout") && fnmatch("*.device", unit, 0) == 0;
	if (text_equal(result, "dependency"))
		text_list_add(&follower->given_up, unit);
	return 0;
}

static void start_unit(const Follower *follower, const char *unit, const char *mode)
{
	log_message(LOG_INFO, "Starting %s.", unit);
	sd_bus_call_method(follower->systemd, SYSTEMD, "StartUnit", nullptr, nullptr, "ss", unit, mode);
}

/* What else comes after the network mounts may need them, and so goes on waiting. */
static void permit_logins(const Follower *follower)
{
	AUTO_MESSAGE sd_bus_message *jobs = nullptr;
	const char *unit, *type;

	if (sd_bus_call_method(follower->systemd, SYSTEMD, "ListJobs", nullptr, &jobs, nullptr) < 0)
		return;
	sd_bus_message_enter_container(jobs, SD_BUS_TYPE_ARRAY, "(usssoo)");
	while (sd_bus_message_read(jobs, "(usssoo)", nullptr, &unit, &type, nullptr, nullptr, nullptr) > 0)
		if (text_equal(unit, LOGINS) && text_equal(type, "start"))
			start_unit(follower, LOGINS, "ignore-dependencies");
}

static void add_related(const Follower *follower, const char *unit, const char *relation, TextList *units)
{
	AUTO_FREE char *path = nullptr, **names = nullptr;

	if (sd_bus_path_encode("/org/freedesktop/systemd1/unit", unit, &path) < 0)
		return;
	sd_bus_get_property_strv(follower->systemd, "org.freedesktop.systemd1", path,
				 "org.freedesktop.systemd1.Unit", relation, nullptr, &names);
	for (char **name = names; name && *name; name++)
		text_list_take(units, *name);
}

/* A slow early boot, as with a long fsck, can use up a device's time before this process listens. */
static void note_missed(Follower *follower, const char *target)
{
	CLEANUP(text_list_clear) TextList wanting = {}, units = {};

	add_related(follower, target, "WantedBy", &wanting);
	if (wanting.count == 0)
		return;
	add_related(follower, target, "Requires", &units);
	add_related(follower, target, "Wants", &units);
	text_list_add(&units, target);

	for (size_t i = 0; i < units.count; i++) {
		AUTO_MESSAGE sd_bus_message *reply = nullptr;
		const char *state;
		uint32_t job;

		if (sd_bus_call_method(follower->systemd, SYSTEMD, "ListUnitsByNames", nullptr, &reply, "as",
				       1, units.items[i]) < 0 ||
		    sd_bus_message_read(reply, "a(ssssssouso)", 1, nullptr, nullptr, nullptr, &state, nullptr,
					nullptr, nullptr, &job, nullptr, nullptr) <= 0 ||
		    job || !text_equal(state, "inactive"))
			continue;
		text_list_add(&follower->given_up, units.items[i]);
		follower->device_timed_out = true;
	}
}

static void count_waiting(Follower *follower)
{
	AUTO_BUS sd_bus *daemon = nullptr;
	uint32_t waiting;

	if (sd_bus_new(&daemon) < 0 || sd_bus_set_address(daemon, "unix:path=" DAEMON_SOCKET) < 0 ||
	    sd_bus_start(daemon) < 0 ||
	    sd_bus_get_property_trivial(daemon, BUS_NAME, BUS_PATH, BUS_INTERFACE, "Waiting", nullptr, 'u',
					&waiting) < 0)
		return;
	if (waiting < follower->waiting)
		follower->arrival_at = clock_now();
	follower->waiting = waiting;
}

static void listen_for(const Follower *follower, Usec duration)
{
	for (Usec end = clock_now() + duration, now; (now = clock_now()) < end;) {
		int r = sd_bus_process(follower->systemd, nullptr);

		if (r == 0)
			sd_bus_wait(follower->systemd, end - now);
		else if (r < 0)
			sleep(1);
	}
}

int follow_boot(Error *error)
{
	AUTO_BUS sd_bus *systemd = nullptr;
	Follower follower = { .waiting = UINT32_MAX };
	bool released = false;
	int r;

	if ((r = sd_bus_open_system(&systemd)) < 0 ||
	    (r = sd_bus_match_signal(systemd, nullptr, SYSTEMD, "JobRemoved", on_job_removed, &follower)) <
		    0 ||
	    (r = sd_bus_call_method(systemd, SYSTEMD, "Subscribe", nullptr, nullptr, nullptr)) < 0)
		return error_set(error, ERROR_FAILED, "cannot reach systemd on the system bus: %s",
				 strerror(-r));

	follower.systemd = systemd;
	note_missed(&follower, "remote-cryptsetup.target");
	note_missed(&follower, "remote-fs.target");
	for (count_waiting(&follower);
	     follower.waiting > 0 || clock_now() - follower.arrival_at < AFTERMATH;) {
		Usec quiet = clock_now() - follower.arrival_at;

		if (follower.arrival_at && follower.waiting > 0 && quiet > PATIENCE && !TAKE(released, true))
			permit_logins(&follower);
		if (follower.device_timed_out && quiet < AFTERMATH) {
			for (size_t i = 0; i < follower.given_up.count; i++)
				start_unit(&follower, follower.given_up.items[i], "fail");
			text_list_clear(&follower.given_up);
		}
		listen_for(&follower, SEC);
		if (follower.waiting > 0)
			count_waiting(&follower);
	}
	text_list_clear(&follower.given_up);
	return 0;
}
