/*
 * The one-writer rule across clients. The driver counts writers for each gate, so only the gate of the
 * client whose turn it is can be opened for writing.
 */
#pragma once

#include "export/export.h"

/*
 * Gives GRANT the turn, unless others are writing. Returns 1 once its gate is writable and no other is
 * that should not be, and 0 until then. Observe the users before each call: one may have come meanwhile.
 */
int grant_take_turn(Grant *grant, const char *session, Access access, Error *error);
