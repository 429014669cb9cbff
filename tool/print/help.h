#pragma once

#include <stdio.h>

#include "command.h"

/* The help of the command's verb, or else of its group, or else of the whole program. */
void help_print(FILE *stream, const Command *command);
