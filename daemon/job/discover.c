/* The job that asks a server what it offers this host. */
#include <string.h>

#include "export/gate.h"
#include "job/options.h"
#include "plan/plan.h"

enum {
	PHASE_START,
	PHASE_GREETING,
	PHASE_LISTING,
};

static int ask_for_more(Item *item, const char *after)
{
	const Contact *contact = &item->terms->contact;
	Step step = { .kind = STEP_LIST_OFFERS, .pairs = contact->pairs, .pass = contact->pass };

	TEXT_COPY(step.remote, after);
	TEXT_COPY(step.server, item->subject);
	item->phase = PHASE_LISTING;
	return item_run_step(item, &step);
}

static int take_offers(Item *item)
{
	CLEANUP(text_list_clear) TextList addresses = {};
	const PairList *pairs = &item->terms->contact.pairs;
	Offer offer = { .addresses = &addresses };
	json_object *offers = item->job->result;
	size_t before = json_object_array_length(offers);

	for (size_t i = 0; i < pairs->count; i++)
		text_list_add(&addresses, ADDRESS_TEXT(&pairs->items[i].destination));

	LIST_FOREACH_WORD(word, item->outcome->list)
		if (offer_parse(word, &offer))
			json_object_array_add(offers, fields_to_json(&offer_fields, &offer, true));
	if (json_object_array_length(offers) > GATE_NUMBER_COUNT)
		return error_set(&item->error, ERROR_FAILED,
				 "the server lists more exports than it can have");
	return json_object_array_length(offers) > before ? ask_for_more(item, offer.name) : ITEM_DONE;
}

static int begin(Item *item)
{
	AUTO_FREE char *server = nullptr;
	Step step;

	if (item->phase == PHASE_START) {
		if (host_text_parse("server", item->subject, &server, &item->error) < 0)
			return -1;
		plan_look_up(TRANSPORT_RNBD, server, "", &step);
		step.only_asking = true;
		item->phase = PHASE_GREETING;
		return item_run_step(item, &step);
	}
	if (item->outcome->error.code)
		return item_fail(item, &item->outcome->error);
	if (item->phase == PHASE_LISTING)
		return take_offers(item);

	if (!item->outcome->contact.has_channel)
		return error_set(&item->error, ERROR_UNREACHABLE,
				 "it is up, but no rnbdd with exports listens there\n"
				 "Run 'rnbd-tool export add' there. A server with only the kernel module "
				 "cannot list its disks.");
	item->terms->contact = item->outcome->contact;
	item->job->result = must(json_object_new_array());
	return ask_for_more(item, "");
}

const JobType job_discover = { "ask", NO_OPTIONS, .harmless = true, .begin = begin };
