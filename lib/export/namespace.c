#include <string.h>
#include <sys/utsname.h>

#include "export/export.h"

Namespace *namespace_get(Host *host, const char *client)
{
	Namespace *namespace = index_get(&host->namespaces, client);

	if (namespace)
		return namespace;

	namespace = NEW(Namespace);
	object_init(&namespace->object, OBJECT_NAMESPACE, host);
	namespace->client = text_duplicate(client);
	namespace->named = !subnet_parse(client, &namespace->subnet);
	namespace->resolve = namespace->named;
	namespace->pass = secret_new();
	index_put(&host->namespaces, namespace->client, namespace);
	object_amend(&namespace->object);
	return namespace;
}

void namespace_free(Namespace *namespace)
{
	index_remove(&namespace->object.host->namespaces, namespace->client, namespace);
	object_clear(&namespace->object);
	index_clear(&namespace->grants);
	free(namespace->client);
	free(namespace);
}

bool namespace_admits(const Namespace *namespace, const Address *address)
{
	return namespace->named ? address_list_contains(&namespace->addresses, address)
				: subnet_contains(&namespace->subnet, address);
}

bool namespace_covers(const Namespace *namespace, const Namespace *client)
{
	if (namespace == client)
		return true;
	for (size_t i = 0; client->named && i < client->addresses.count; i++)
		if (namespace_admits(namespace, &client->addresses.items[i]))
			return true;

	bool several = strchr(client->client, '/');
	return !client->named && namespace_admits(namespace, &client->subnet.address) &&
	       (!several || (!namespace->named && namespace->subnet.prefix <= client->subnet.prefix));
}

void namespace_set_addresses(Namespace *namespace, const AddressList *addresses)
{
	Host *host = namespace->object.host;

	/* Whoever has an address that the name lost may have the pass. Clients ask again after such news. */
	for (size_t i = 0; i < namespace->addresses.count; i++)
		if (!address_list_contains(addresses, &namespace->addresses.items[i])) {
			namespace->pass = secret_new();
			host->sweeping_generation = ++host->generation;
			object_amend(&namespace->object);
		}
	namespace->addresses = *addresses;
}

const Namespace *host_find_pass(const Host *host, const Secret *pass)
{
	INDEX_FOREACH(Namespace, namespace, &host->namespaces)
		if (secret_matches(&namespace->pass, pass))
			return namespace;
	return nullptr;
}

char *namespace_session(const Namespace *namespace, const char *caller)
{
	struct utsname host;

	uname(&host);
	return session_name_join(namespace->named || !caller ? namespace->client : caller, host.nodename);
}
