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

bool namespace_admits(const Namespace *namespace, const Address *address, const Secret *pass)
{
	return secret_matches(&namespace->pass, pass) ||
	       (namespace->named ? address_list_contains(&namespace->addresses, address)
				 : subnet_contains(&namespace->subnet, address));
}

char *namespace_session(const Namespace *namespace, const char *caller)
{
	struct utsname host;

	uname(&host);
	return session_name_join(namespace->named || !caller ? namespace->client : caller, host.nodename);
}
