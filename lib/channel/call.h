/* The client's end of the channel. All of it blocks, for a few seconds at most. */
#pragma once

#include "channel/message.h"

/*
 * Each replaces MESSAGE with the server's answer, and fails only if none came. A refusal is an answer.
 * call_server() keeps its connection for the next question in the same session, over any of PAIRS.
 */
int call_once(const AddressPair *pair, Message *message, Error *error);
int call_server(const char *session, const PairList *pairs, Message *message, Error *error);

/* Closes the connections that have not been used for a while. */
void calls_hang_up_idle(void);
