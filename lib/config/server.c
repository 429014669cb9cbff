#include "config/server.h"

#include "base/parse.h"
#include "channel/message.h"

constexpr int QUEUE_DEPTH_MAX = 32768;
constexpr int CHUNK_SIZE_MIN = 8 << 10;
constexpr int CHUNK_SIZE_MAX = 4 << 20; /* The most that the kernel allocates in one piece. */
/* The driver names a place in a session's buffers with 28 bits. */
constexpr int BUFFERS_MAX = 256 << 20;

static int read_queue_depth(const char *text, void *parameters, Error *error)
{
	return parse_integer("queue depth", text, 2, QUEUE_DEPTH_MAX,
			     &((ServerParameters *)parameters)->queue_depth, error);
}

static int read_chunk_size(const char *text, void *parameters, Error *error)
{
	uint64_t size;

	if (parse_size("chunk size", text, &size, error) < 0)
		return -1;
	if (size < CHUNK_SIZE_MIN || size > CHUNK_SIZE_MAX || (size & (size - 1)))
		return error_set(error, ERROR_INVALID,
				 "the chunk size must be a power of two from 8K to 4M\nThe default is 128K.");
	return ((ServerParameters *)parameters)->chunk_size = (int)size;
}

static int read_port(const char *text, void *target, Error *error)
{
	ServerParameters *parameters = target;

	if (parse_integer("port", text, 1, UINT16_MAX, &parameters->port, error) < 0)
		return -1;
	return parameters->port == CHANNEL_PORT
		       ? error_set(error, ERROR_INVALID, "the port %d is rnbdd's own\nChoose another.",
				   CHANNEL_PORT)
		       : 0;
}

ServerParameters server_parameters_fill(ServerParameters parameters, ServerParameters fallback)
{
	return (ServerParameters){ parameters.queue_depth ?: fallback.queue_depth,
				   parameters.chunk_size ?: fallback.chunk_size,
				   parameters.port ?: fallback.port };
}

int server_parameters_from_json(json_object *json, ServerParameters *parameters, Error *error)
{
	static const Key keys[] = {
		{ "queue_depth", KEY_NUMBER, read_queue_depth },
		{ "chunk_size", KEY_NUMBER, read_chunk_size },
		{ "port", KEY_NUMBER, read_port },
		{},
	};

	*parameters = (ServerParameters){};
	if (json_read_keys(json, keys, parameters, error) < 0)
		return -1;

	ServerParameters all = server_parameters_fill(*parameters, SERVER_DEFAULTS);
	if (all.queue_depth > BUFFERS_MAX / all.chunk_size)
		return error_set(error, ERROR_INVALID,
				 "%d requests of %s are more than the driver's 256M for a session\nLower one "
				 "of the two.",
				 all.queue_depth, SIZE_TEXT(all.chunk_size));
	return 0;
}
