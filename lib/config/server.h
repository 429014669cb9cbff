/* The parameters that a server's driver is loaded with. 0 leaves one to the driver. */
#pragma once

#include "base/json.h"

typedef struct ServerParameters {
	int queue_depth, chunk_size, port;
} ServerParameters;

#define SERVER_DEFAULTS ((ServerParameters){ 512, 128 << 10, 1234 })

int server_parameters_from_json(json_object *json, ServerParameters *parameters, Error *error);
ServerParameters server_parameters_fill(ServerParameters parameters, ServerParameters fallback);
