#include "channel/measure.h"

#include "channel/connection.h"

/* Well within what a server takes from one address at once. */
constexpr int ROUNDS_MAX = 1000;
constexpr Usec ROUNDS_TIME = 500 * MSEC;
constexpr Usec READING_TIME = SEC;

static uint64_t nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * SEC * 1000 + now.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static int time_echoes(Connection *connection, size_t size, RoundTrips *result)
{
	Message message = { TOPIC_ECHO };
	Usec end = clock_now() + ROUNDS_TIME;
	uint64_t times[ROUNDS_MAX];
	size_t count = 0;

	memset(message.list, '.', size);
	do {
		uint64_t began = nanoseconds();

		if (wire_send(&connection->wire, &message) < 0 || connection_await(connection) < 0)
			return -1;
		times[count++] = nanoseconds() - began;
	} while (count < ROUNDS_MAX && clock_now() < end);

	qsort(times, count, sizeof(times[0]), compare);
	*result = (RoundTrips){ times[0], times[count / 2], times[count * 99 / 100] };
	return 0;
}

static int time_reading(Connection *connection, uint64_t *bytes_per_second)
{
	Message message = { TOPIC_BALLAST };
	uint64_t started = 0, ended = 0;

	if (connection_exchange(connection, &message) < 0 || !message.size ||
	    wire_add_ballast(&connection->wire, false) < 0)
		return -1;

	Usec began = clock_now();
	for (bool more = true; more || ended < started; more = clock_now() - began < READING_TIME) {
		for (; more && started < ended + READS_MAX; started++)
			if (wire_read_ballast(&connection->wire, message.size) < 0)
				return -1;

		int count = connection_await(connection);
		if (count < 0)
			return -1;
		ended += count;
	}
	*bytes_per_second = (uint64_t)((double)ended * BALLAST_SIZE * SEC / (double)(clock_now() - began));
	return 0;
}

int measure_path(const AddressPair *pair, Measurement *measurement, Error *error)
{
	AUTO_CONNECTION Connection *connection = connection_open(pair);

	if (!connection || time_echoes(connection, 0, &measurement->small) < 0)
		return error_no_answer(pair, error);
	if (time_echoes(connection, MESSAGE_LIST_SIZE - 1, &measurement->full) < 0 ||
	    time_reading(connection, &measurement->bytes_per_second) < 0)
		return error_set(error, ERROR_UNREACHABLE,
				 "small messages get through, but large ones do not, as when an MTU on the "
				 "way is too small");
	return 0;
}
