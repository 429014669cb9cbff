/* A mapping's state, and the reason for it, as users see them. */
#include "base/parse.h"
#include "model/session.h"

const char *const state_names[] = { "connecting", "ready",    "degraded", "holding",
				    "failed",     "unmapped", nullptr };

MappingState mapping_state(const Mapping *mapping)
{
	const Recovery *recovery = &mapping->recovery;

	if (!mapping_top(mapping))
		return mapping->goal == MAPPING_ATTACHED ? STATE_CONNECTING : STATE_UNMAPPED;

	PathCount paths = session_count_paths(mapping->session);
	bool cut_off = !mapping->disk.open || paths.up == 0;
	if (recovery->trust == TRUST_LOST || recovery->expired)
		return STATE_FAILED;
	if (*mapping->hold.uuid && (cut_off || recovery->trust != TRUST_FULL))
		return STATE_HOLDING;
	if (cut_off)
		return STATE_FAILED;
	return paths.up < paths.total ? STATE_DEGRADED : STATE_READY;
}

static char *cause_of(const Error *error)
{
	return text_format("%.*s", error_cause_length(error), error->text);
}

static char *down_path_reason(const Session *session)
{
	PATH_FOREACH(path, session)
		if (path_is_listed(path) && !path->connected) {
			AUTO_FREE char *reason = path_reason(path);

			return text_format("path %s is down: %s", PAIR_TEXT(&path->pair), reason);
		}
	return text_duplicate("the session has no path");
}

static char *outage_reason(const Mapping *mapping)
{
	const Recovery *recovery = &mapping->recovery;

	if (session_count_paths(mapping->session).up == 0)
		return text_duplicate("no path to the server is connected");
	if (recovery->cause.code)
		return cause_of(&recovery->cause);
	if (recovery->trust != TRUST_FULL || *mapping->hold.uuid)
		return text_duplicate("making sure that it is the same disk");
	return text_duplicate("the server has not reopened it; try 'rnbd-tool remap'");
}

static char *failed_reason(const Mapping *mapping)
{
	const Recovery *recovery = &mapping->recovery;

	if (recovery->trust == TRUST_LOST)
		return cause_of(&recovery->cause);

	AUTO_FREE char *reason = outage_reason(mapping);
	if (!recovery->expired)
		return TAKE(reason, nullptr);
	if (mapping->object.host->stopping)
		return text_format("the hold ended as this host shuts down: %s", reason);
	return text_format("the hold of %s ran out: %s", DURATION_TEXT(mapping_hold_time(mapping)), reason);
}

static char *connecting_reason(const Mapping *mapping)
{
	if (mapping->failure.code)
		return cause_of(&mapping->failure);
	if (!mapping->session)
		return text_format("looking up %s", mapping->spec.server);
	if (mapping->session->refusal.code)
		return cause_of(&mapping->session->refusal);
	return text_format("waiting for %s", mapping->spec.server);
}

char *mapping_reason(const Mapping *mapping)
{
	switch (mapping_state(mapping)) {
	case STATE_CONNECTING:
		return connecting_reason(mapping);
	case STATE_UNMAPPED:
		return text_duplicate(mapping_is_parked(mapping)
					      ? "it returns at boot, or with 'rnbd-tool apply'"
					      : "waiting for the server to close it");
	case STATE_HOLDING:
		return outage_reason(mapping);
	case STATE_FAILED:
		return failed_reason(mapping);
	case STATE_DEGRADED:
		return down_path_reason(mapping->session);
	case STATE_READY:
		break;
	}
	return nullptr;
}
