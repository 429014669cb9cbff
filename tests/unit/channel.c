#include "../fuzz/message.h"
#include "channel/limits.h"
#include "channel/message.h"
#include "unit.h"

#define DECODE(bytes, message, error) message_decode(bytes, sizeof(bytes), message, error)

static void unknown_keys_are_skipped_and_other_versions_refused(void **state)
{
	Message message;
	Error error;

	assert_int_equal(DECODE("version=1\0novelty=x\0export=db\0size=512", &message, &error), 0);
	assert_string_equal(message.export, "db");
	assert_int_equal(message.size, 512);
	assert_refused(DECODE("version=2\0export=db", &message, &error), &error, ERROR_UNSUPPORTED,
		       "versions 1 and 2");
	assert_refused(DECODE("export=db", &message, &error), &error, ERROR_INVALID, "not one of rnbdd's");
}

static void text_that_could_do_harm_is_refused(void **state)
{
	Message message;
	Error error;

	assert_refused(DECODE("version=1\0session=../x", &message, &error), &error, ERROR_INVALID,
		       "session name");
	assert_refused(DECODE("version=1\0session=a path=b", &message, &error), &error, ERROR_INVALID,
		       "white space");
	assert_refused(DECODE("version=1\0token=x access_mode=rw", &message, &error), &error, ERROR_INVALID,
		       "malformed");
	assert_refused(DECODE("version=1\0cause=\033[2J", &message, &error), &error, ERROR_INVALID,
		       "not text");
}

static void damaged_messages_do_no_harm(void **state)
{
	Message message = { TOPIC_OPEN, "app1",       "db",      "app1@s",
			    "rw",       secret_new(), .size = 7, .list = "db,rnbd,rw,512 192.0.2.2/24,3 " };
	char intact[MESSAGE_SIZE_MAX];
	size_t size = message_encode(&message, intact);
	uint64_t seed = 5;

	for (int round = 0; round < 30000; round++) {
		size_t length = round % 4 ? size : 1 + random_below(&seed, size);
		AUTO_FREE uint8_t *bytes = memcpy(must(malloc(length)), intact, length);

		for (int changes = round % 3; changes >= 0; changes--)
			bytes[random_below(&seed, length)] = random_below(&seed, 256);
		assert_int_equal(LLVMFuzzerTestOneInput(bytes, length), 0);
	}
}

static void one_address_cannot_crowd_out_another(void **state)
{
	const Address greedy = { ADDRESS_IPV4, 0, { 192, 0, 2, 1 } },
		      other = { ADDRESS_IPV4, 0, { 192, 0, 2, 3 } };
	AUTO_FREE Limits *limits = NEW(Limits);
	unsigned connections = 0, messages = 0;

	while (limits_take_connection(limits, &greedy, MINUTE))
		connections++;
	assert_int_equal(connections, CONNECTIONS_PER_ADDRESS);
	assert_true(limits_take_connection(limits, &other, MINUTE));
	limits_release(limits, &greedy);
	assert_true(limits_take_connection(limits, &greedy, MINUTE));

	while (limits_take_message(limits, &greedy, 2 * MINUTE))
		messages++;
	assert_int_equal(messages, MESSAGES_PER_SECOND);
	assert_true(limits_take_message(limits, &other, 2 * MINUTE));
	assert_true(limits_take_message(limits, &greedy, 3 * MINUTE));
}

RUN_TESTS(TEST(unknown_keys_are_skipped_and_other_versions_refused), TEST(text_that_could_do_harm_is_refused),
	  TEST(damaged_messages_do_no_harm), TEST(one_address_cannot_crowd_out_another))
