#include <pthread.h>

#include "channel/greet.h"
#include "channel/measure.h"
#include "fabric/errand.h"
#include "fields/fields.h"
#include "kernel/route.h"

static void add_times(json_object *row, const char *const keys[static 3], const RoundTrips *times, bool known)
{
	const uint64_t values[] = { times->least, times->median, times->percentile_99 };

	for (size_t i = 0; i < ELEMENTS(values); i++)
		json_add(row, keys[i], known ? json_object_new_uint64(values[i]) : nullptr);
}

static void ping_path(const AddressPair *pair, json_object *row)
{
	static const char *const small[] = { "min_ns", "median_ns", "p99_ns" }, *const full[] = {
		"full_min_ns", "full_median_ns", "full_p99_ns"
	};
	Measurement figures = {};
	Error error;
	bool known = measure_path(pair, &figures, &error) == 0;

	json_add(row, "source", json_text(ADDRESS_TEXT(&pair->source)));
	json_add(row, "destination", json_text(ADDRESS_TEXT(&pair->destination)));
	json_add(row, "status", json_text(known ? "ok" : "error"));
	add_times(row, small, &figures.small, known);
	add_times(row, full, &figures.full, known);
	json_add(row, "bytes_per_second", known ? json_object_new_uint64(figures.bytes_per_second) : nullptr);
	json_add(row, "reason",
		 known ? nullptr
		       : field_take_text(text_format("%.*s", error_cause_length(&error), error.text)));
}

int errand_ping(json_object *request, json_object *rows, Error *error)
{
	/* Any user may ping, and two at once would measure each other. */
	static pthread_mutex_t measuring = PTHREAD_MUTEX_INITIALIZER;
	Contact contact = {};

	if (rdma_require(error) < 0 ||
	    route_find_server(json_get_text(request, "server"), &contact.pairs, error) < 0 ||
	    greet_server(&contact, true, error) < 0)
		return -1;
	if (!contact.has_channel)
		return error_set(error, ERROR_UNREACHABLE,
				 "it is up, but no rnbdd with exports listens there\nRun 'rnbd-tool export "
				 "add' there.");
	if (pthread_mutex_trylock(&measuring) != 0)
		return error_set(error, ERROR_IN_USE, "another ping is running\nTry again in a few seconds.");
	for (size_t i = 0; i < contact.pairs.count; i++)
		ping_path(&contact.pairs.items[i], row_add(rows));
	pthread_mutex_unlock(&measuring);
	return 0;
}
