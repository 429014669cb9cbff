/* The steps that make, mend and remove an export's gates. */
#pragma once

#include "plan/step.h"

int gate_identify(const Step *step, Outcome *outcome);

/* Makes the gate what the order says. One that already is, is not touched. */
int gate_open(const Step *step, Outcome *outcome);

/* After this no write through the gate lands, although a client may still have it open. */
int gate_close(const Step *step, Outcome *outcome);
