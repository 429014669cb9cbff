#include "server/life.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/bus-names.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/secret.h"
#include "base/text.h"
#include "model/keeping.h"

#define CURRENT RUNTIME_DIRECTORY "/life"
#define HANDED_ON LASTING_DIRECTORY "/life"

static char *format_life(uint64_t life)
{
	return text_format("%" PRIu64 "\n", life);
}

uint64_t life_load(void)
{
	uint64_t life;

	if (file_read_numbers(AT_FDCWD, CURRENT, &life, 1) > 0)
		return life;

	/* It must be gone from the disk before the first write, or a crash would pass for a clean end. */
	if (file_read_numbers(AT_FDCWD, HANDED_ON, &life, 1) < 0 || file_commit(HANDED_ON, nullptr, 0) < 0)
		life = bytes_hash(secret_new().text, SECRET_LENGTH);

	AUTO_FREE char *text = format_life(life);
	file_replace(AT_FDCWD, CURRENT, text);
	return life;
}

void life_end_cleanly(uint64_t life)
{
	AUTO_FREE char *text = format_life(life);

	file_commit(HANDED_ON, text, 0600);
	unlink(CURRENT);
}
