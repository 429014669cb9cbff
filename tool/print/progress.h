/* One line on standard error that is rewritten as work goes on. It appears on a terminal only. */
#pragma once

#include <stdint.h>

void progress_show(uint64_t done, uint64_t total, const char *activity);
void progress_hide(void);
