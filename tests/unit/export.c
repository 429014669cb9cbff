#include "export/turns.h"
#include "model/record.h"
#include "plan/exports.h"
#include "plan/progress.h"
#include "unit.h"

static const char *const clients[] = { "app1", "app2", "192.0.2.0/25" };

static Export *new_export(Host *host, Access access)
{
	Export *export = export_new(host, &(ExportSpec){ "db", "/dev/sdb", .access = access }, "wwid:1");

	for (size_t i = 0; i < ELEMENTS(clients); i++)
		grant_new(export, clients[i], 0);
	return export;
}

static bool run_step(Export *export)
{
	Outcome outcome = { .gate = { .known = true, .open = true, .source.size = 4096 } };
	Step step;

	if (plan_next(&export->object, SEC, &step) != PLAN_STEP)
		return false;
	step_begin(&export->object, &step, SEC);
	outcome.gate.writable = step.gate.writable;
	step_end(&export->object, &step, &outcome, SEC);
	return true;
}

static unsigned count_writers(const Export *export)
{
	unsigned writers = 0;

	GRANT_FOREACH(grant, export)
		writers += grant->user_count;
	return writers;
}

/* Clients ask, and open their gates whenever the kernel would let them, asked or not. */
static void no_order_of_events_admits_a_writer_too_many(void **state)
{
	unsigned turns = 0;

	for (uint64_t round = 0, seed = 6; round < 400; round++) {
		CLEANUP(host_clear) Host host;
		Access access = round % 2 ? ACCESS_MIGRATION : ACCESS_RW;

		host_init(&host);
		Export *export = new_export(&host, access);
		for (int event = 0; event < 200; event++) {
			Grant *grant =
				export_find_grant(export, clients[random_below(&seed, ELEMENTS(clients))]);
			uint64_t kind = random_below(&seed, 6);

			if (kind < 2)
				turns += grant_take_turn(grant, grant->gate_name, access, &(Error){}) == 1;
			else if (kind == 2 && grant->gate_writable && grant->user_count == 0)
				grant_add_user(grant, grant->gate_name, access);
			else if (kind == 3)
				grant_clear_users(grant);
			else
				run_step(export);
			assert_true(count_writers(export) <= access_writers(access));
		}
	}
	assert_true(turns > 1000);
}

static void a_namespace_admits_its_addresses_and_the_clients_that_have_them(void **state)
{
	const Address inside = { ADDRESS_IPV4, 0, { 192, 0, 2, 127 } },
		      outside = { ADDRESS_IPV4, 0, { 192, 0, 2, 128 } };
	CLEANUP(host_clear) Host host;

	host_init(&host);
	Namespace *subnet = namespace_get(&host, "192.0.2.0/25"), *named = namespace_get(&host, "app1");
	assert_true(namespace_admits(subnet, &inside));
	assert_false(namespace_admits(subnet, &outside));
	assert_false(namespace_admits(subnet, &(Address){ ADDRESS_IPV6, 0, { 192, 0, 2, 1 } }));
	assert_false(namespace_admits(named, &inside));

	namespace_set_addresses(named, &(AddressList){ { outside, inside }, 2 });
	assert_true(namespace_covers(subnet, named));
	assert_true(namespace_covers(named, namespace_get(&host, "192.0.2.128")));
	assert_false(namespace_covers(named, namespace_get(&host, "192.0.2.128/25")));
	assert_false(namespace_covers(subnet, namespace_get(&host, "192.0.2.0/24")));

	const Secret pass = named->pass;
	assert_ptr_equal(host_find_pass(&host, &pass), named);
	namespace_set_addresses(named, &(AddressList){ { outside }, 1 });
	assert_null(host_find_pass(&host, &pass));
	assert_null(host_find_pass(&host, &(Secret){}));
}

static void a_record_brings_back_tokens_gates_and_turns(void **state)
{
	CLEANUP(host_clear) Host before, after;
	Error error;

	host_init(&before);
	host_init(&after);
	Export *export = new_export(&before, ACCESS_RW);
	grant_leave(export_find_grant(export, "app2"));

	AUTO_JSON json_object *record = record_from_object(&export->object);
	AUTO_JSON json_object *again =
		record_from_object(record_restore(&after, OBJECT_EXPORT, record, &error));
	assert_true(json_object_equal(record, again));
	assert_int_equal(after.gates.count, 3);
}

RUN_TESTS(TEST(no_order_of_events_admits_a_writer_too_many),
	  TEST(a_namespace_admits_its_addresses_and_the_clients_that_have_them),
	  TEST(a_record_brings_back_tokens_gates_and_turns))
