/* What job.c and item.c share. */
#pragma once

#include "job/job.h"

/* Well above the 30 s that the driver takes to give up on a server. */
constexpr Usec DEFAULT_PATIENCE = 2 * MINUTE;

struct Jobs {
	TAILQ_HEAD(, Job) all;
	ItemQueue ready, watching;
	bool batch_progressed;
};

void terms_clear(Terms *terms);
int terms_read(Terms *terms, Error *error);

void item_free(Item *item);
void item_enqueue(Item *item, ItemQueue *queue); /* nullptr takes it off its queue. */
void items_move_all(ItemQueue *from, ItemQueue *to);
void item_settle(Item *item, int result); /* What one of its type's functions returned. */
char *item_activity(const Item *item);
