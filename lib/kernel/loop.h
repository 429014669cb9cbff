/* Loop devices by number. All return a negative errno on failure. */
#pragma once

#include <sys/types.h>

/* Returns the open device, which uses direct I/O where it can and lets go of BACKING when last closed. */
int loop_attach(unsigned number, int backing, unsigned block_size, bool read_only);

/* Has it follow its backing's size. BACKING is set to the block device behind it, or to 0 for a file. */
int loop_refresh(unsigned number, dev_t *backing);

int loop_remove(unsigned number);
