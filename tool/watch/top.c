#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <termios.h>

#include "base/parse.h"
#include "verb/verbs.h"
#include "watch/rates.h"

/* A screen of its own, with no cursor, on which long lines are cut. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"
#define CLEAR "\033[H\033[J"

constexpr Usec INTERVAL_MIN = 100 * MSEC;
constexpr int HEADER_LINES = 3;
constexpr int NAME_WIDTH_MAX = 40;

/* The first that leaves room for the names and a short history. */
static const struct {
	int width;
	char *columns;
} layouts[] = {
	{ 78, "kind,name,state,iops,read/s,write/s,latency,inflight,failovers,history" },
	{ 48, "name,state,iops,read/s,write/s,latency,history" },
	{ 30, "name,state,iops,history" },
};

static char *sparkline(json_object *history, size_t width)
{
	static const char *const blocks[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
				 *const plain[] = { " ", "_", ".", ",", "-", "=", "+", "*", "#" };
	const char *const *levels = text_equal(nl_langinfo(CODESET), "UTF-8") ? blocks : plain;
	size_t count = json_list_length(history), first = count - MIN(count, width);
	CLEANUP(text_list_clear) TextList marks = {};
	int64_t highest = 1, steps = ELEMENTS(blocks) - 1;

	for (size_t i = first; i < count; i++)
		highest = MAX(highest, json_object_get_int64(json_object_array_get_idx(history, i)));
	for (size_t i = first; i < count; i++)
		text_list_add(&marks,
			      levels[(json_object_get_int64(json_object_array_get_idx(history, i)) * steps +
				      highest - 1) /
				     highest]);
	return text_list_join(&marks, "");
}

/* What is in trouble comes first, and then what is busy. */
static int64_t interest_of(json_object *row)
{
	const char *state = json_get_text(row, "state");
	bool well =
		text_equal(state, "ready") || text_equal(state, "connected") || text_equal(state, "unmapped");

	return json_get_number(row, "iops") + (well ? 0 : INT32_MAX);
}

static int compare_interest(const void *a, const void *b)
{
	int64_t one = *(const int64_t *)a, other = *(const int64_t *)b;

	return (one < other) - (one > other);
}

/* The rows that fit, in their usual order, so that they do not jump about. */
static json_object *choose_rows(json_object *rows, size_t room)
{
	size_t count = json_list_length(rows), above = 0;
	AUTO_FREE int64_t *interests = must(calloc(count + 1, sizeof(int64_t)));
	json_object *chosen = must(json_object_new_array());

	JSON_FOREACH(row, rows)
		interests[row_at] = interest_of(row);
	qsort(interests, count, sizeof(int64_t), compare_interest);

	int64_t least = interests[MIN(room - 1, count)];
	while (interests[above] > least)
		above++;

	size_t ties = room - above;
	JSON_FOREACH(row, rows) {
		bool tied = interest_of(row) == least && ties > 0;

		ties -= tied;
		if (tied || interest_of(row) > least)
			json_object_array_add(chosen, json_object_get(row));
	}
	return chosen;
}

static void draw_table(const Command *command, json_object *rows, int width)
{
	AUTO_JSON json_object *shown = nullptr;
	int names = 0;
	size_t layout = 0;
	Columns columns;

	json_object_deep_copy(rows, &shown, nullptr);
	JSON_FOREACH(row, shown)
		names = MAX(names, (int)strlen(json_get_text(row, "name")));
	while (layout + 1 < ELEMENTS(layouts) &&
	       layouts[layout].width + MIN(names, NAME_WIDTH_MAX) + 8 > width)
		layout++;
	JSON_FOREACH(row, shown)
		json_object_object_add(
			row, "history",
			field_take_text(sparkline(json_object_object_get(row, "history"),
						  MAX(width - layouts[layout].width - names, 1))));

	const TextList usual = { (char **)&layouts[layout].columns, 1 };
	columns_choose(&columns, &load_fields,
		       command_option(command, OPTION_OUTPUT) ? &command->values[OPTION_OUTPUT] : &usual,
		       &(Error){});
	table_print(&columns, shown, true);
}

static void draw(const Command *command, json_object *rows, const Error *error)
{
	struct winsize size = {};

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);

	AUTO_JSON json_object *chosen = choose_rows(rows, MAX((size.ws_row ?: 24) - HEADER_LINES, 1));
	fputs(CLEAR, stdout);
	if (!rows)
		puts(error->text);
	else if (json_list_length(rows) == 0)
		puts("Nothing is mapped or exported. q quits.");
	else
		printf("%zu of %zu mappings, exports and paths. q quits.\n", json_list_length(chosen),
		       json_list_length(rows));
	draw_table(command, chosen, size.ws_col ?: 80);
	fflush(stdout);
}

static int open_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH };
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < ELEMENTS(numbers); i++)
		sigaddset(&signals, numbers[i]);
	sigprocmask(SIG_BLOCK, &signals, nullptr);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* Returns false if the user has had enough. */
static bool await_event(int signals, Usec until)
{
	struct pollfd inputs[] = { { signals, POLLIN },
				   { isatty(STDIN_FILENO) ? STDIN_FILENO : -1, POLLIN } };
	struct signalfd_siginfo signal;
	Usec now = clock_now();
	char key;

	if (poll(inputs, ELEMENTS(inputs), until > now ? (int)MIN((until - now) / MSEC + 1, INT_MAX) : 0) <=
	    0)
		return true;
	if (inputs[0].revents)
		return read(signals, &signal, sizeof(signal)) > 0 && signal.ssi_signo == SIGWINCH;
	return read(STDIN_FILENO, &key, 1) == 1 && key != 'q';
}

static void show_live(const Command *command, Rates *rates, json_object **rows, Usec interval)
{
	static char frame[1 << 16];
	AUTO_CLOSE int signals = open_signals();
	struct termios usual = {}, raw;
	Usec due = clock_now() + interval;
	Error error;

	setlocale(LC_CTYPE, "");
	setvbuf(stdout, frame, _IOFBF, sizeof(frame));
	tcgetattr(STDIN_FILENO, &usual);
	raw = usual;
	raw.c_lflag &= ~(ICANON | ECHO);
	raw.c_cc[VSUSP] = _POSIX_VDISABLE;
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	fputs(ENTER, stdout);

	do {
		if (clock_now() >= due) {
			json_object_put(TAKE(*rows, rates_sample(rates, &error)));
			due = clock_now() + interval;
		}
		draw(command, *rows, &error);
	} while (await_event(signals, due));

	fputs(LEAVE, stdout);
	tcsetattr(STDIN_FILENO, TCSANOW, &usual);
}

static int run(const Command *command, Error *error)
{
	CLEANUP(rates_clear) Rates rates = {};
	AUTO_JSON json_object *rows = nullptr;
	Usec interval;
	Columns columns;

	if (parse_duration("interval", command_option(command, OPTION_INTERVAL) ?: "1s", &interval, error) <
		    0 ||
	    columns_choose(&columns, &load_fields, &command->values[OPTION_OUTPUT], error) < 0)
		return -1;
	if (interval < INTERVAL_MIN || interval > 60 * MINUTE)
		return error_set(error, ERROR_INVALID, "the interval must be from 100ms to 1h");
	if (!(rows = rates_sample(&rates, error)))
		return -1;

	if (isatty(STDOUT_FILENO) && !command_option(command, OPTION_JSON) &&
	    !text_equal(getenv("TERM"), "dumb")) {
		show_live(command, &rates, &rows, interval);
		return 0;
	}
	usleep(interval);
	json_object_put(TAKE(rows, rates_sample(&rates, error)));
	if (!rows)
		return -1;
	JSON_FOREACH(row, rows)
		json_object_object_add(row, "history", nullptr);
	print_rows(command, &columns, rows);
	return 0;
}

const Verb verb_top = {
	.name = "top",
	.arguments = "",
	.summary = "watch the load on mappings, exports and paths",
	.details = "Show the load, live, until q is pressed. With --json or no terminal, print that of one "
		   "interval.",
	.examples = "top\ntop --interval 10s --json",
	.options = LIST_OPTIONS | WITH(INTERVAL),
	.run = run,
	.table = &load_fields,
};
