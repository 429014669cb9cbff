/* The steps in which a client talks to its server's rnbdd. */
#pragma once

#include "plan/step.h"

/* Has the server ready the export, and rewrites STEP to what the driver has to be told. */
int channel_open_export(Step *step, Outcome *outcome);

int channel_describe(const Step *step, Outcome *outcome);
int channel_hear_news(const Step *step, Outcome *outcome);
int channel_list_offers(const Step *step, Outcome *outcome);
