#include "print/progress.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"

#define CLEAR_LINE "\r\033[K"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"
constexpr int BAR_WIDTH = 20;

static bool shown;

void progress_show(uint64_t done, uint64_t total, const char *activity)
{
	if (!isatty(STDERR_FILENO) || text_equal(getenv("TERM"), "dumb"))
		return;

	int filled = total > 1 ? (int)(done * BAR_WIDTH / total) : 0;
	AUTO_FREE char *bar = text_format("[%-*.*s] %" PRIu64 "/%" PRIu64 " ", BAR_WIDTH, filled,
					  "####################", done, total);

	fprintf(stderr, CLEAR_LINE WRAP_OFF "%s%s ..." WRAP_ON, total > 1 ? bar : "", SHOWN(activity));
	shown = true;
}

void progress_hide(void)
{
	if (TAKE(shown, false))
		fputs(CLEAR_LINE, stderr);
}
