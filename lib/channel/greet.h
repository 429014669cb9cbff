/* The first words with a server. */
#pragma once

#include "plan/step.h"

/*
 * Finds out whether rnbdd serves the other end of the contact's pairs, and fills in what it says. With
 * EXTEND, adds a pair for each further link of the server that this host reaches. Blocks.
 */
int greet_server(Contact *contact, bool extend, Error *error);
