/* A number that stays the same for as long as no write that this server acknowledged can have been lost. */
#pragma once

#include <stdint.h>

/* That of this boot. It is the last boot's if that ended cleanly, and else a new one. */
uint64_t life_load(void);

/* Every export has been flushed, and nothing can write to one any more. */
void life_end_cleanly(uint64_t life);
