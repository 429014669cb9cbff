#include "plan/trust.h"

#include <sys/param.h>

/* Long enough for a path to heal, and short enough that the host goes down within a minute. */
constexpr Usec HOLD_AT_SHUTDOWN = 5 * SEC;
constexpr Usec SETTLE_PAUSE = 5 * SEC;
/* All mappings of a session together retry about this often. */
constexpr Usec RETRY_SPACING = 20 * MSEC;

static bool has_token(const Mapping *mapping)
{
	return *mapping->disk.token.text;
}

static bool should_be_open(const Mapping *mapping)
{
	return mapping->recovery.trust == TRUST_FULL || mapping->recovery.trust == TRUST_RESTORED;
}

static bool should_queue(const Mapping *mapping)
{
	return mapping->recovery.trust == TRUST_DOUBTED ? !mapping->recovery.expired
							: mapping->recovery.trust != TRUST_LOST;
}

static Need need(StepKind *kind, StepKind needed)
{
	*kind = needed;
	return NEED_STEP;
}

static Need hold_step(const Mapping *mapping, Usec now, StepKind *kind)
{
	const Hold *hold = &mapping->hold;
	Trust trust = mapping->recovery.trust;

	if (now < mapping->backoff.until)
		return NEED_NOTHING;
	if (!hold->sound)
		return need(kind, STEP_BUILD_HOLD);
	if ((hold->open && !should_be_open(mapping)) || hold->queueing != should_queue(mapping) ||
	    trust == TRUST_RESTORED)
		return need(kind, STEP_SET_HOLD);
	if (trust == TRUST_FULL && !hold->open)
		return need(kind, STEP_SIFT);
	if (trust == TRUST_FULL &&
	    (mapping->hold_due || hold->size != mapping->disk.size || !mapping->recovery.witness.size))
		return need(kind, STEP_BUILD_HOLD);
	return NEED_NOTHING;
}

Need trust_urgent_step(const Mapping *mapping, Usec now, StepKind *kind)
{
	const Session *session = mapping->session;
	const Recovery *recovery = &mapping->recovery;

	if (*mapping->hold.uuid && hold_step(mapping, now, kind) == NEED_STEP)
		return NEED_STEP;
	if (recovery->trust != TRUST_DOUBTED || mapping->remap || now < recovery->backoff.until ||
	    session->restarting || session->forgotten || session_count_paths(session).up == 0)
		return NEED_NOTHING;
	if (session->asking.delay && (session->running > 0 || now < session->asking.until))
		return NEED_TURN;
	return need(kind, STEP_REMAP);
}

Need trust_idle_step(const Mapping *mapping, StepKind *kind)
{
	return mapping->writing.due && mapping->recovery.trust == TRUST_FULL ? need(kind, STEP_SETTLE)
									     : NEED_NOTHING;
}

void trust_fill_step(const Mapping *mapping, Step *step)
{
	TEXT_COPY(step->hold.uuid, mapping->hold.uuid);
	TEXT_COPY(step->hold.name, mapping->spec.name);
	step->hold.open = should_be_open(mapping);
	step->hold.queueing = should_queue(mapping);
	step->hold.reopened =
		mapping->recovery.cut_off && mapping->recovery.trust == TRUST_DOUBTED && mapping->disk.open;
	step->hold.mounted = mapping->mountpoints.count > 0;
	step->witness = mapping->recovery.witness;
}

void trust_begin_step(Mapping *mapping, const Step *step, Usec now)
{
	if (step->kind == STEP_REMAP) {
		mapping->remapping = mapping->remap;
		mapping->recovery.doubted_again = false;
	}
	if (step->kind == STEP_BUILD_HOLD)
		mapping->hold_due = false;
	if (step->kind == STEP_SETTLE)
		mapping->writing =
			(Writing){ mapping->writing.sectors, mapping->writing.flushes, .settled_at = now };
}

static void take_witness(Mapping *mapping, const Outcome *outcome)
{
	mapping->recovery.witness = outcome->witness;
	object_amend(&mapping->object);
}

static void keep_waiting(Mapping *mapping, const Outcome *outcome, Usec now)
{
	Session *session = mapping->session;
	Recovery *recovery = &mapping->recovery;
	Usec longest = recovery->expired && !has_token(mapping)
			       ? 30 * SEC
			       : MIN(MAX(session->disks * RETRY_SPACING, SEC), 30 * SEC);

	recovery->cause = outcome->error;
	if (has_token(mapping) && !outcome->heard && !outcome->answered)
		backoff_extend(&session->asking, 100 * MSEC, 500 * MSEC, now);
	else
		backoff_extend(&recovery->backoff, 100 * MSEC, longest, now);
}

static void end_remap(Mapping *mapping, const Outcome *outcome, Usec now)
{
	Recovery *recovery = &mapping->recovery;

	/* Whoever asked hears how it went. A request that came during a check of our own is still to be run.
	 */
	if (mapping->remapping) {
		mapping->remap = mapping->force = false;
		mapping->failure = outcome->error;
	}
	if (outcome->heard || outcome->answered || !outcome->error.code)
		mapping->session->asking = (Backoff){};

	if (outcome->final) {
		mapping_set_trust(mapping, TRUST_LOST, &outcome->error);
	} else if (outcome->error.code) {
		if (recovery->trust == TRUST_DOUBTED)
			keep_waiting(mapping, outcome, now);
	} else {
		take_witness(mapping, outcome);
		mapping->refresh |= has_token(mapping) && outcome->size > mapping->disk.size;
		mapping_set_trust(mapping, *mapping->hold.uuid ? TRUST_RESTORED : TRUST_FULL, nullptr);
		if (recovery->doubted_again || !mapping->disk.open)
			mapping_doubt(mapping, now);
	}
}

static void end_hold_step(Mapping *mapping, const Step *step, const Outcome *outcome, Usec now)
{
	mapping->session->troubled |= outcome->error.code != ERROR_NONE;
	if (!outcome->error.code)
		mapping->backoff = (Backoff){};
	else if (mapping->link.announced)
		backoff_extend(&mapping->backoff, 100 * MSEC, 5 * SEC, now);
	else
		mapping_fail(mapping, &outcome->error);

	if (outcome->error.code)
		return;
	if (step->kind == STEP_BUILD_HOLD && mapping->recovery.trust == TRUST_FULL)
		take_witness(mapping, outcome);
	if (step->kind == STEP_SET_HOLD && step->hold.open && mapping->recovery.trust == TRUST_RESTORED)
		mapping_set_trust(mapping, TRUST_FULL, nullptr);
}

bool trust_end_step(Mapping *mapping, const Step *step, const Outcome *outcome, Usec now)
{
	if (!mapping->disk.sequence && step->kind != STEP_REMAP)
		return step->kind >= STEP_BUILD_HOLD && step->kind <= STEP_SETTLE;

	switch (step->kind) {
	case STEP_REMAP:
		end_remap(mapping, outcome, now);
		return true;
	case STEP_SIFT:
		if (outcome->final)
			mapping_set_trust(mapping, TRUST_LOST, &outcome->error);
		else if (outcome->error.code)
			mapping_doubt(mapping, now);
		return true;
	case STEP_SETTLE:
		mapping->writing.flushes += outcome->witness.written != step->witness.written;
		if (outcome->error.code)
			mapping_doubt(mapping, now);
		else if (mapping->recovery.trust == TRUST_FULL)
			take_witness(mapping, outcome);
		return true;
	case STEP_BUILD_HOLD:
	case STEP_SET_HOLD:
		end_hold_step(mapping, step, outcome, now);
		return true;
	default:
		return false;
	}
}

static bool has_run_out(const Mapping *mapping, Usec now)
{
	Usec limit =
		MIN(mapping_hold_time(mapping), mapping->object.host->stopping ? HOLD_AT_SHUTDOWN : FOREVER);

	return mapping->recovery.trust == TRUST_DOUBTED && *mapping->hold.uuid &&
	       now - mapping->recovery.since >= limit;
}

void trust_advance(Session *session, Usec now)
{
	if (backoff_expire(&session->asking, now))
		object_touch(&session->object);
	if (!TAKE(session->troubled, false))
		return;

	INDEX_FOREACH(Mapping, mapping, &session->mappings) {
		Recovery *recovery = &mapping->recovery;

		if ((has_run_out(mapping, now) && !TAKE(recovery->expired, true)) ||
		    backoff_expire(&recovery->backoff, now) || backoff_expire(&mapping->backoff, now))
			object_touch(&mapping->object);
		session->troubled |= recovery->trust == TRUST_DOUBTED || mapping->backoff.until;
	}
}

bool session_is_barred(const Session *session)
{
	INDEX_FOREACH(Mapping, mapping, &session->mappings)
		if (mapping->hold.open && !should_be_open(mapping))
			return false;
	return true;
}

bool session_is_held(const Session *session)
{
	INDEX_FOREACH(Mapping, mapping, &session->mappings)
		if (mapping->disk.sequence && !*mapping->hold.uuid)
			return false;
	return true;
}

bool mapping_needs_settling(const Mapping *mapping)
{
	return mapping->managed && mapping->disk.sequence && mapping->disk.access != ACCESS_RO &&
	       (has_token(mapping) ? mapping->disk.volatile_cache : *mapping->hold.uuid != '\0');
}

/*
 * The counters cannot tell whether a flush came after the last write. So we flush once more ourselves:
 * at once if the application has, or else when it has paused.
 */
void mapping_note_writes(Mapping *mapping, uint64_t sectors, uint64_t flushes, Usec now)
{
	Writing *writing = &mapping->writing;
	bool wrote = TAKE(writing->sectors, sectors) != sectors,
	     flushed = TAKE(writing->flushes, flushes) < flushes;

	writing->unsettled |= wrote;
	writing->changed_at = wrote ? now : writing->changed_at;
	if (has_token(mapping))
		writing->due |= writing->unsettled && (flushed || now - writing->changed_at >= SETTLE_PAUSE);
	else
		writing->due |= writing->unsettled && (!wrote || now - writing->settled_at >= SETTLE_PAUSE);

	mapping->session->unsettled |= writing->unsettled;
	if (writing->due)
		object_touch(&mapping->object);
}

bool mapping_must_release(const Mapping *mapping)
{
	return mapping->hold.queueing && !should_queue(mapping);
}
