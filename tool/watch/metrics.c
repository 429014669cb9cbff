#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "model/mapping.h"
#include "verb/verbs.h"

typedef struct Metric {
	const char *name; /* After its family's prefix. Counters end in _total. */
	const char *key;
	const char *help;
	double unit;               /* Of the key's value, if not 1. */
	const char *const *states; /* The metric has a series for each, of which one is 1. */
	const char *truth;         /* The metric is whether the key has this value. */
} Metric;

typedef struct Family {
	const char *prefix;
	const FieldTable *table;
	const char *role; /* nullptr for both. */
	const char *labels[5];
	const Metric *metrics;
} Family;

static const Metric of_disks[] = {
	{ "reads_total", "reads", "Reads that have ended." },
	{ "writes_total", "writes", "Writes that have ended." },
	{ "read_bytes_total", "read_bytes", "Data read." },
	{ "written_bytes_total", "write_bytes", "Data written." },
	{ "read_seconds_total", "read_ms", "Time that all reads took.", 1e-3 },
	{ "write_seconds_total", "write_ms", "Time that all writes took.", 1e-3 },
	{ "inflight_requests", "inflight", "Requests under way." },
	{},
};

static const Metric of_mappings[] = {
	{ "state", "state", "Whether it is in this state.", .states = state_names },
	{ "size_bytes", "size", "Its size." },
	{ "paths_connected", "paths_up", "Paths that are connected." },
	{ "paths", "paths_total", "All its paths." },
	{},
};

static const Metric of_exports[] = {
	{ "ready", "state", "Whether it has its disk.", .truth = "ready" },
	{ "size_bytes", "size", "Its size." },
	{},
};

static const Metric of_paths[] = {
	{ "connected", "state", "Whether it is connected.", .truth = "connected" },
	{ "reads_total", "reads", "Requests to read." },
	{ "writes_total", "writes", "Requests to write." },
	{ "read_bytes_total", "read_bytes", "Data read." },
	{ "written_bytes_total", "write_bytes", "Data written." },
	{ "inflight_requests", "inflight", "Requests under way." },
	{ "failovers_total", "failovers", "Requests that it took over from a failed path." },
	{ "reconnects_total", "reconnects", "Times that it came back." },
	{ "heartbeat_seconds", "latency_ns", "The round trip of its last heartbeat.", 1e-9 },
	{},
};

static const Family families[] = {
	{ "rnbd_mapping", &mapping_fields, nullptr, { "name" }, of_mappings },
	{ "rnbd_mapping", &load_fields, "client", { "name" }, of_disks },
	{ "rnbd_export", &export_fields, nullptr, { "name" }, of_exports },
	{ "rnbd_export", &load_fields, "server", { "name", "client" }, of_disks },
	{ "rnbd_path", &path_fields, nullptr, { "session", "role", "source", "destination" }, of_paths },
};

/* Takes over LABELS and VALUE. */
static void add_sample(json_object *samples, const char *name, const char *help, json_object *labels,
		       json_object *value)
{
	json_object *sample = must(json_object_new_object());

	json_add(sample, "name", json_text(name));
	json_add(sample, "type", json_text(strstr(name, "_total") ? "counter" : "gauge"));
	json_add(sample, "help", json_text(help));
	json_add(sample, "labels", labels);
	json_add(sample, "value", value);
	json_object_array_add(samples, sample);
}

static json_object *labels_of(const Family *family, json_object *row, const char *state)
{
	json_object *labels = must(json_object_new_object());

	for (const char *const *label = family->labels; *label; label++)
		json_add(labels, *label, json_object_new_string(json_get_text(row, *label) ?: ""));
	if (state)
		json_add(labels, "state", json_text(state));
	return labels;
}

static json_object *value_of(const Metric *metric, json_object *value, const char *truth)
{
	if (truth)
		return json_object_new_int(text_equal(json_object_get_string(value), truth));
	if (!metric->unit)
		return json_object_get(value);

	double scaled = json_object_get_double(value) * metric->unit;
	AUTO_FREE char *text = text_format("%.15g", scaled);
	return json_object_new_double_s(scaled, text);
}

static void add_metric(json_object *samples, const Family *family, const Metric *metric, json_object *rows)
{
	AUTO_FREE char *name = text_format("%s_%s", family->prefix, metric->name);

	JSON_FOREACH(row, rows) {
		json_object *value = json_object_object_get(row, metric->key);

		if (!value || (family->role && !text_equal(json_get_text(row, "role"), family->role)))
			continue;
		if (!metric->states)
			add_sample(samples, name, metric->help, labels_of(family, row, nullptr),
				   value_of(metric, value, metric->truth));
		for (const char *const *state = metric->states; state && *state; state++)
			add_sample(samples, name, metric->help, labels_of(family, row, *state),
				   value_of(metric, value, *state));
	}
}

static int collect(json_object *samples, Error *error)
{
	for (const Family *family = families; family < families + ELEMENTS(families); family++) {
		AUTO_JSON json_object *rows = client_list(family->table, nullptr, error);

		if (!rows)
			return -1;
		for (const Metric *metric = family->metrics; metric->name; metric++)
			add_metric(samples, family, metric, rows);
	}
	return 0;
}

static void write_labels(FILE *stream, json_object *labels)
{
	char separator = '{';

	json_object_object_foreach(labels, label, value) {
		fprintf(stream, "%c%s=\"", TAKE(separator, ','), label);
		for (const char *c = json_object_get_string(value); *c; c++)
			fprintf(stream, "%s%c", strchr("\\\"", *c) ? "\\" : "", *c);
		fputc('"', stream);
	}
	fputs(separator == ',' ? "}" : "", stream);
}

static char *format_text(json_object *samples)
{
	const char *previous = nullptr;
	char *text = nullptr;
	size_t size;
	FILE *stream = must(open_memstream(&text, &size));

	JSON_FOREACH(sample, samples) {
		const char *name = json_get_text(sample, "name");

		if (!text_equal(TAKE(previous, name), name))
			fprintf(stream, "# HELP %s %s\n# TYPE %s %s\n", name, json_get_text(sample, "help"),
				name, json_get_text(sample, "type"));
		fputs(name, stream);
		write_labels(stream, json_object_object_get(sample, "labels"));
		fprintf(stream, " %s\n", json_get_text(sample, "value"));
	}
	fclose(stream);
	return must(text);
}

static int run(const Command *command, Error *error)
{
	const char *file = command_option(command, OPTION_FILE);
	AUTO_JSON json_object *samples = must(json_object_new_array());
	int r = collect(samples, error);

	/* A file that kept its old content would say that all is well. */
	if (r < 0 && !file)
		return -1;
	add_sample(samples, "rnbd_up", "Whether rnbdd answers.", must(json_object_new_object()),
		   json_object_new_int(r == 0));

	AUTO_FREE char *text = format_text(samples);
	int written = file ? file_replace(AT_FDCWD, file, text) : 0;
	if (written < 0)
		return error_set(error, ERROR_FAILED,
				 "cannot write %s: %s\nCheck that its folder exists, and its permissions.",
				 SHOWN(file), strerror(-written));
	if (r == 0 && command_option(command, OPTION_JSON))
		puts(json_object_to_json_string_ext(samples, JSON_COMPACT));
	else if (!file)
		fputs(text, stdout);
	return r;
}

const Verb verb_metrics = {
	.name = "metrics",
	.arguments = "",
	.summary = "print metrics for Prometheus",
	.details = "Print the state and the counters of mappings, exports and paths, in Prometheus's text "
		   "format.\nrnbd-metrics.timer keeps a file of them for node_exporter.",
	.examples = "metrics\nmetrics --file /var/lib/prometheus/node-exporter/rnbd.prom",
	.options = WITH(FILE),
	.run = run,
	.reads_only = true,
};
