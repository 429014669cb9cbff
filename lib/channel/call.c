#include "channel/call.h"

#include <errno.h>
#include <pthread.h>

#include "base/index.h"
#include "channel/connection.h"
#include "kernel/probe.h"

constexpr Usec IDLE_LIFETIME = 6 * SEC;

/* The threads that work for one session take turns on one connection. */
typedef struct Line {
	char *session;
	unsigned users; /* Under lines_lock, as is the next. */
	Usec used_at;

	pthread_mutex_t turn;
	Connection *connection;
	Error failure;
	Usec failed_at;
} Line;

static pthread_mutex_t lines_lock = PTHREAD_MUTEX_INITIALIZER;
static Index lines;

int call_once(const AddressPair *pair, Message *message, Error *error)
{
	AUTO_CONNECTION Connection *connection = connection_open(pair);

	return connection && connection_exchange(connection, message) >= 0 ? 0 : error_no_answer(pair, error);
}

static int call_on_line(Line *line, const PairList *pairs, Message *message, Error *error)
{
	int r = line->connection ? connection_exchange(line->connection, message) : -ENOTCONN;
	Reach reach[PATHS_MAX];
	PairList probed = *pairs;
	size_t best = 0;

	if (r >= 0)
		return 0;
	connection_close(TAKE(line->connection, nullptr));
	if (r == -ETIMEDOUT)
		return error_no_answer(&pairs->items[0], error);

	if (probe_first(&probed, CHANNEL_PORT, 0, reach, &best, error) < 0)
		return pairs->count > 0 && reach[best] == REACH_NOT_LISTENING
			       ? error_no_answer(&probed.items[best], error)
			       : -1;
	if ((line->connection = connection_open(&probed.items[best])) &&
	    connection_exchange(line->connection, message) >= 0)
		return 0;
	connection_close(TAKE(line->connection, nullptr));
	return error_no_answer(&probed.items[best], error);
}

static Line *line_take(const char *session)
{
	pthread_mutex_lock(&lines_lock);
	Line *line = index_get(&lines, session);
	if (!line) {
		line = NEW(Line);
		line->session = text_duplicate(session);
		pthread_mutex_init(&line->turn, nullptr);
		index_put(&lines, line->session, line);
	}
	line->users++;
	pthread_mutex_unlock(&lines_lock);
	pthread_mutex_lock(&line->turn);
	return line;
}

static void line_release(Line *line)
{
	pthread_mutex_unlock(&line->turn);
	pthread_mutex_lock(&lines_lock);
	line->users--;
	line->used_at = clock_now();
	pthread_mutex_unlock(&lines_lock);
}

int call_server(const char *session, const PairList *pairs, Message *message, Error *error)
{
	Usec asked_at = clock_now();
	Line *line = line_take(session);

	/* Those that waited for a call that failed would only fail too, one after another. */
	if (line->failed_at < asked_at && call_on_line(line, pairs, message, &line->failure) < 0)
		line->failed_at = clock_now();

	bool failed = line->failed_at >= asked_at;
	if (failed)
		*error = line->failure;
	line_release(line);
	return failed ? -1 : 0;
}

void calls_hang_up_idle(void)
{
	pthread_mutex_lock(&lines_lock);
	INDEX_FOREACH_REVERSE(Line, line, &lines)
		if (line->users == 0 && clock_now() - line->used_at > IDLE_LIFETIME) {
			index_remove(&lines, line->session, line);
			connection_close(line->connection);
			free(line->session);
			free(line);
		}
	pthread_mutex_unlock(&lines_lock);
}
