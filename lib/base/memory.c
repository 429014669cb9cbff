#include "base/memory.h"

void *must(void *allocation)
{
	if (!allocation)
		abort();
	return allocation;
}
