/* The steps in which a client talks to its server's rnbdd. */
#pragma once

#include "plan/step.h"

/* Has the server ready the export, and rewrites STEP to what the driver has to be told. */
int channel_open_export(Step *step, Outcome *outcome);

int channel_describe(const Step *step, Outcome *outcome);
int channel_hear_news(const Step *step, Outcome *outcome);
int channel_list_offers(const Step *step, Outcome *outcome);

/* AT_RISK says that the server has acknowledged writes which no flush has followed. */
int channel_resume_export(Step *step, bool at_risk, Outcome *outcome);
/* After the driver has failed to open an export: its words would show the token, and miss the cause. */
int channel_hide_token(const Step *step, Outcome *outcome);

/* A server keeps a lost path for 30 s, and refuses its successor meanwhile. This asks it over PAIR not to. */
void channel_drop_paths(const Step *step, const AddressPair *pair, bool all);

/* Also fails if the export's cache may have been lost since the step's witness. */
int channel_check_life(const Step *step, Outcome *outcome);
