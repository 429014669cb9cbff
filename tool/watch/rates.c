#include "watch/rates.h"

#include <sys/param.h>

#include "client.h"

typedef struct Pair {
	json_object *before, *now;
	double seconds;
} Pair;

void rates_clear(Rates *rates)
{
	json_object_put(TAKE(rates->earlier, nullptr));
}

/* Counters start again when their object does. */
static int64_t rise(const Pair *pair, const char *key)
{
	return MAX(json_get_number(pair->now, key) - json_get_number(pair->before, key), 0);
}

static json_object *rate(const Pair *pair, int64_t amount)
{
	return pair->before ? json_object_new_int64((int64_t)((double)amount / pair->seconds + 0.5))
			    : nullptr;
}

static json_object *copy(const Pair *pair, const char *key)
{
	return json_object_get(json_object_object_get(pair->now, key));
}

static json_object *extend_history(const Pair *pair, json_object *row)
{
	json_object *history = json_object_get(json_object_object_get(pair->before, "history"))
				       ?: must(json_object_new_array());

	if (pair->before)
		json_object_array_add(history,
				      json_object_new_int64(json_get_number(row, "read_bytes_per_second") +
							    json_get_number(row, "write_bytes_per_second")));
	if (json_list_length(history) > HISTORY_MAX)
		json_object_array_del_idx(history, 0, 1);
	json_add(pair->now, "history", history);
	return json_object_get(history);
}

static json_object *row_new(const Pair *pair)
{
	bool client = text_equal(json_get_text(pair->now, "role"), role_names[ROLE_CLIENT]),
	     path = json_get_text(pair->now, "session");
	int64_t requests = rise(pair, "reads") + rise(pair, "writes"),
		ms = rise(pair, "read_ms") + rise(pair, "write_ms");
	json_object *row = must(json_object_new_object());

	json_add(row, "kind", json_text(path ? "path" : client ? "mapping" : "export"));
	json_add(row, "name",
		 path || client ? copy(pair, !path    ? "name"
					     : client ? "destination"
						      : "source")
				: field_take_text(text_format("%s@%s", json_get_text(pair->now, "name"),
							      json_get_text(pair->now, "client"))));
	json_add(row, "session", copy(pair, "session"));
	json_add(row, "role", copy(pair, "role"));
	json_add(row, "state", copy(pair, "state"));
	json_add(row, "iops", rate(pair, requests));
	json_add(row, "read_bytes_per_second", rate(pair, rise(pair, "read_bytes")));
	json_add(row, "write_bytes_per_second", rate(pair, rise(pair, "write_bytes")));
	json_add(row, "latency_ns",
		 path ? copy(pair, "latency_ns")
		      : field_number_or_null(pair->before && requests ? ms * 1000000 / requests : -1));
	json_add(row, "inflight", copy(pair, "inflight"));
	json_add(row, "failovers", copy(pair, "failovers"));
	json_add(row, "history", extend_history(pair, row));
	return row;
}

json_object *rates_sample(Rates *rates, Error *error)
{
	AUTO_JSON json_object *disks = client_list(&load_fields, nullptr, error);
	Usec now = clock_now();
	AUTO_JSON json_object *paths = disks ? client_list(&path_fields, nullptr, error) : nullptr;

	if (!paths)
		return nullptr;

	AUTO_JSON json_object *earlier = TAKE(rates->earlier, must(json_object_new_object()));
	double seconds = (double)(now - TAKE(rates->sampled_at, now)) / SEC;
	json_object *rows = must(json_object_new_array());

	JSON_FOREACH(path, paths)
		json_object_array_add(disks, json_object_get(path));
	JSON_FOREACH(counters, disks) {
		AUTO_FREE char *identity =
			text_format("%s %s %s %s", json_get_text(counters, "role"),
				    json_get_text(counters, "name") ?: json_get_text(counters, "session"),
				    json_get_text(counters, "source") ?: json_get_text(counters, "client") ?: "",
				    json_get_text(counters, "destination") ?: "");

		json_object_array_add(rows, row_new(&(Pair){ json_object_object_get(earlier, identity),
							     counters, seconds }));
		json_object_object_add(rates->earlier, identity, json_object_get(counters));
	}
	return rows;
}
