#include "channel/message.h"
#include "fields/fields.h"

#define GET(name, value) DEFINE_GETTER(Offer, offer, name, value)

GET(name, json_text(offer->name))
GET(transport, json_text(transport_names[offer->transport]))
GET(access, json_text(access_names[offer->access]))
GET(size, field_number_or_null(offer->size ? (int64_t)offer->size : -1))
GET(addresses, json_text_list(offer->addresses))

static const Field fields[] = {
	{ "name", FIELD_TEXT, get_name, "the name to map" },
	{ "transport", FIELD_TEXT, get_transport, "the protocol" },
	{ "access", FIELD_TEXT, get_access, "the most that this host gets" },
	{ "size", FIELD_BYTES, get_size, "its size, unless its disk is missing" },
	{ "addresses", FIELD_LIST, get_addresses, "the server's addresses that this host would use" },
	{},
};

const FieldTable offer_fields = { "Offer", "name,transport,access,size,addresses", fields };
