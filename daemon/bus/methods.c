/* The Manager's methods. Each that changes something runs a job, and returns when that has ended. */
#include <string.h>

#include "bus/internal.h"

#define BATCH "a" BUS_RESULT
#define SINGLE "sbs"
#define JSON "s"

typedef struct JobMethod {
	const char *member;
	const JobType *type;
	const char *signature;
	const char *result;
	/* Of arguments and results. One names the job's items, and the rest are settings by their names. */
	const char *names;
	unsigned subject_position;
} JobMethod;

#define ON_MANY(names) BATCH, names "\0options\0results\0"
#define ON_ONE(names) SINGLE, names "\0options\0name\0changed\0notice\0"
#define WITH_ROWS(names) JSON, names "\0options\0json\0"
#define ON_EXPORT(names) SINGLE, names "\0options\0name\0changed\0client_commands\0"

static const JobMethod job_methods[] = {
	{ "Map", &job_map, "sasa{sv}", ON_MANY("server\0remotes"), .subject_position = 1 },
	{ "Unmap", &job_unmap, "asa{sv}", ON_MANY("devices") },
	{ "Resize", &job_resize, "sta{sv}", ON_ONE("device\0size") },
	{ "Remap", &job_remap, "sa{sv}", ON_ONE("device") },
	{ "Wait", &job_wait, "sa{sv}", ON_ONE("device") },
	{ "SetSession", &job_set_session, "sa{sv}", ON_ONE("session") },
	{ "ResetStats", &job_reset_stats, "sa{sv}", ON_ONE("session") },
	{ "ReconnectSession", &job_reconnect_session, "sa{sv}", ON_ONE("session") },
	{ "DisconnectSession", &job_disconnect_session, "sa{sv}", ON_ONE("session") },
	{ "AddPath", &job_add_path, "ssa{sv}", ON_ONE("session\0path") },
	{ "RemovePath", &job_remove_path, "ssa{sv}", ON_ONE("session\0path") },
	{ "ReconnectPath", &job_reconnect_path, "ssa{sv}", ON_ONE("session\0path") },
	{ "DisconnectPath", &job_disconnect_path, "ssa{sv}", ON_ONE("session\0path") },
	{ "AddExport", &job_add_export, "sa{sv}", ON_EXPORT("source") },
	{ "RemoveExport", &job_remove_export, "sa{sv}", ON_ONE("export") },
	{ "RotateExport", &job_rotate_export, "sa{sv}", ON_EXPORT("export") },
	{ "Apply", &job_apply, "a(say)a{sv}", ON_MANY("files"), .subject_position = UINT_MAX },
	{ "Discover", &job_discover, "sa{sv}", WITH_ROWS("server") },
	{ "ListFabric", &job_list_fabric, "a{sv}", JSON, "options\0json\0", .subject_position = UINT_MAX },
	{ "CheckFabric", &job_check_fabric, "sa{sv}", WITH_ROWS("server") },
	{ "Ping", &job_ping, "sa{sv}", WITH_ROWS("server") },
	{ "SetUpLink", &job_set_up_link, "sa{sv}", WITH_ROWS("netdev") },
	{ "Tune", &job_tune, "sa{sv}", WITH_ROWS("device") },
};

static const JobMethod *find_method(sd_bus_message *call)
{
	const JobMethod *method = job_methods;

	while (!text_equal(method->member, sd_bus_message_get_member(call)))
		method++;
	return method;
}

static void report_progress(Job *job, void *context)
{
	Request *request = context;
	AUTO_FREE char *path = object_path(&job->object);
	AUTO_FREE char *activity = job_activity(job);
	AUTO_FREE char *progress = text_format("%zu %s", job->done, activity ?: "");
	AUTO_MESSAGE sd_bus_message *signal = nullptr;
	const char *caller = sd_bus_message_get_sender(request->call);

	if (!activity || text_equal(progress, request->progress))
		return;
	free(request->progress);
	request->progress = TAKE(progress, nullptr);

	text_repair(activity);
	if (sd_bus_message_new_signal(sd_bus_message_get_bus(request->call), &signal, path, BUS_JOB_INTERFACE,
				      "Progress") >= 0 &&
	    (!caller || sd_bus_message_set_destination(signal, caller) >= 0) &&
	    sd_bus_message_append(signal, "tts", (uint64_t)job->done, (uint64_t)job->count, activity) >= 0)
		sd_bus_message_send(signal);
}

static int reply_with_batch(sd_bus_message *call, const Job *job)
{
	AUTO_MESSAGE sd_bus_message *reply = nullptr;
	int r;

	if ((r = sd_bus_message_new_method_return(call, &reply)) < 0 ||
	    (r = sd_bus_message_open_container(reply, SD_BUS_TYPE_ARRAY, BUS_RESULT)) < 0)
		return r;

	for (size_t i = 0; i < job->count && r >= 0; i++) {
		const Item *item = job->items[i];

		r = sd_bus_message_append(reply, BUS_RESULT, item->name, item->changed, item->text,
					  error_bus_name(item->error.code), item->error.text);
	}
	return r < 0 || (r = sd_bus_message_close_container(reply)) < 0 ? r : sd_bus_message_send(reply);
}

static int reply_with_item(sd_bus_message *call, const char *result, const Item *item)
{
	if (item->error.code)
		return reply_error(call, &item->error);
	if (text_equal(result, JSON))
		return sd_bus_reply_method_return(
			call, JSON, json_object_to_json_string_ext(item->job->result, JSON_COMPACT));
	return sd_bus_reply_method_return(call, result, item->name, item->changed, item->text);
}

static void report_result(Job *job, void *context)
{
	Request *request = context;
	const char *result = find_method(request->call)->result;

	/* A caller that follows signals has seen the change by the time it reads the reply. */
	if (request->subscribed || job->count == 1)
		bus_announce(request->bus);

	if (job->count == 0 || text_equal(result, BATCH))
		reply_with_batch(request->call, job);
	else
		reply_with_item(request->call, result, job->items[0]);
	request_free(request);
}

static void add_subjects(json_object *value, TextList *subjects)
{
	if (!json_object_is_type(value, json_type_array)) {
		text_list_add(subjects, json_object_get_string(value));
		return;
	}
	for (size_t i = 0; i < json_object_array_length(value); i++)
		text_list_add(subjects, json_object_get_string(json_object_array_get_idx(value, i)));
}

static int read_arguments(sd_bus_message *call, const JobMethod *method, TextList *subjects,
			  json_object *settings, Error *error)
{
	const char *name = method->names;

	for (unsigned position = 0;; position++, name += strlen(name) + 1) {
		AUTO_JSON json_object *value = nullptr;

		if (value_read(call, &value, error) < 0)
			return -1;
		if (position == method->subject_position) {
			add_subjects(value, subjects);
		} else if (!text_equal(name, "options")) {
			json_add(settings, name, TAKE(value, nullptr));
		} else {
			json_object_object_foreach(value, key, option) {
				if (json_object_object_get_ex(settings, key, nullptr))
					return error_set(error, ERROR_INVALID,
							 "'%s' is an argument, not an option", key);
				json_object_object_add(settings, key, json_object_get(option));
			}
			return 0;
		}
	}
}

static int start_job(Request *request, Error *error)
{
	const JobMethod *method = find_method(request->call);
	const JobWatcher watcher = { report_progress, report_result, request };
	AUTO_JSON json_object *settings = must(json_object_new_object());
	CLEANUP(text_list_clear) TextList subjects = {};
	Manager *manager = request->bus->manager;

	if (read_arguments(request->call, method, &subjects, settings, error) < 0)
		return -1;
	manager_refresh(manager, method->type == &job_check_fabric);
	request->job = job_start(manager, method->type, &subjects, settings, &watcher, error);
	return request->job ? 0 : -1;
}

static int on_job_method(sd_bus_message *call, void *connection, sd_bus_error *unused)
{
	return request_start(connection, call, start_job, find_method(call)->type->harmless);
}

static int on_cancel_own(sd_bus_message *call, void *context, sd_bus_error *unused)
{
	const Connection *connection = context;

	requests_cancel(connection->bus, connection->link,
			connection->system ? sd_bus_message_get_sender(call) : nullptr, false);
	return sd_bus_reply_method_return(call, nullptr);
}

static int cancel_job(Request *request, Error *error)
{
	Object *job = object_at(request->bus, sd_bus_message_get_path(request->call));

	if (!job)
		return error_set(error, ERROR_NOT_FOUND, "the job has ended");
	job_cancel((Job *)job);
	sd_bus_reply_method_return(request->call, nullptr);
	return 0;
}

int job_on_cancel(sd_bus_message *call, void *job, sd_bus_error *unused)
{
	Connection *connection =
		sd_bus_slot_get_userdata(sd_bus_get_current_slot(sd_bus_message_get_bus(call)));

	return request_start(connection, call, cancel_job, false);
}

/* sd-bus's own check of privilege is off, as it would block: request.c decides. */
#define ANYONE SD_BUS_VTABLE_UNPRIVILEGED
#define LIST(member)                                                                                         \
	SD_BUS_METHOD_WITH_NAMES(member, "", "", "aa{sv}", SD_BUS_PARAM(objects), manager_on_list, ANYONE)
#define DESCRIBE(member)                                                                                     \
	SD_BUS_METHOD_WITH_NAMES(member, "as", SD_BUS_PARAM(names), "s", SD_BUS_PARAM(json),                 \
				 manager_on_describe, ANYONE)

sd_bus_vtable *manager_vtable_new(void)
{
	static const sd_bus_vtable fixed[] = {
		SD_BUS_VTABLE_START(0),
		LIST("ListMappings"),
		LIST("ListSessions"),
		LIST("ListPaths"),
		LIST("ListExports"),
		LIST("ListNamespaces"),
		DESCRIBE("DescribeMappings"),
		DESCRIBE("DescribeSessions"),
		DESCRIBE("DescribePaths"),
		DESCRIBE("DescribeExports"),
		DESCRIBE("DescribeNamespaces"),
		SD_BUS_METHOD_WITH_NAMES("DescribeLoads", "as", SD_BUS_PARAM(names), "s", SD_BUS_PARAM(json),
					 manager_on_describe_loads, ANYONE),
		SD_BUS_METHOD_WITH_NAMES("DumpConfig", "", "", "s", SD_BUS_PARAM(json), manager_on_dump,
					 ANYONE),
		SD_BUS_PROPERTY("Waiting", "u", manager_get_waiting, 0, 0),
		SD_BUS_METHOD("Cancel", nullptr, nullptr, on_cancel_own, ANYONE),
	};
	sd_bus_vtable *vtable =
		must(calloc(ELEMENTS(fixed) + ELEMENTS(job_methods) + 1, sizeof(sd_bus_vtable)));
	sd_bus_vtable *row = mempcpy(vtable, fixed, sizeof(fixed));

	for (const JobMethod *method = job_methods; method < job_methods + ELEMENTS(job_methods);
	     method++, row++) {
		*row = (sd_bus_vtable)SD_BUS_METHOD(method->member, method->signature, method->result,
						    on_job_method, ANYONE);
		row->x.method.names = method->names;
	}
	*row = (sd_bus_vtable)SD_BUS_VTABLE_END;
	return vtable;
}
