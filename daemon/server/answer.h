/* What this server tells other hosts, and so who gets which export. */
#pragma once

#include "manager.h"
#include "server/listener.h"

typedef struct Question {
	Frame frame;
	Usec asked_at;
	bool inspected;
	bool saving; /* It has changed the writer, which must reach the disk first. */ /* It has had its
											  export looked at. */
	bool resolved; /* It has had the clients' names looked up. */
} Question;

/* Returns false if something has to happen first. Ask again after the next event. */
bool answer_question(Manager *manager, Question *question, Message *answer);
