#include "model/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static const uint8_t ipv4_mapped_prefix[12] = { [10] = 0xff, [11] = 0xff };

static void set_ipv6(Address *address, const void *bytes, uint32_t scope)
{
	*address = (Address){ .kind = ADDRESS_IPV6 };
	if (memcmp(bytes, ipv4_mapped_prefix, sizeof(ipv4_mapped_prefix)) == 0) {
		address->kind = ADDRESS_IPV4;
		memcpy(address->bytes, (const uint8_t *)bytes + sizeof(ipv4_mapped_prefix),
		       sizeof(struct in_addr));
		return;
	}
	memcpy(address->bytes, bytes, sizeof(address->bytes));
	if (address_is_link_local(address))
		address->scope = scope;
}

static bool parse_ipv6(char *text, Address *address)
{
	size_t length = strlen(text);
	struct in6_addr bytes;
	uint32_t scope = 0;

	if (length > 2 && text[0] == '[' && text[length - 1] == ']') {
		text[length - 1] = '\0';
		text++;
	}

	char *link = strchr(text, '%');
	if (link) {
		*link++ = '\0';
		scope = text_is_number(link) && strlen(link) < 10 ? strtoul(link, nullptr, 10)
								  : if_nametoindex(link);
		if (scope == 0)
			return false;
	}
	if (inet_pton(AF_INET6, text, &bytes) != 1)
		return false;

	set_ipv6(address, &bytes, scope);
	return true;
}

bool address_parse(const char *text, Address *address)
{
	char copy[ADDRESS_TEXT_SIZE];
	const char *gid = text_after(text, "gid:");

	*address = (Address){ .kind = gid ? ADDRESS_GID : ADDRESS_IPV4 };
	if (gid)
		return inet_pton(AF_INET6, gid, address->bytes) == 1;
	if (strlen(text) >= sizeof(copy))
		return false;

	TEXT_COPY(copy, text_after(text, "ip:") ?: text);
	return inet_pton(AF_INET, copy, address->bytes) == 1 || parse_ipv6(copy, address);
}

const char *address_format(char buffer[static ADDRESS_TEXT_SIZE], const Address *address)
{
	char digits[INET6_ADDRSTRLEN], link[IF_NAMESIZE] = "";

	if (address->kind == ADDRESS_NONE)
		return nullptr;

	inet_ntop(address->kind == ADDRESS_IPV4 ? AF_INET : AF_INET6, address->bytes, digits, sizeof(digits));
	if (address->scope && !if_indextoname(address->scope, link))
		snprintf(link, sizeof(link), "%u", address->scope);
	snprintf(buffer, ADDRESS_TEXT_SIZE, "%s%s%s%s", address->kind == ADDRESS_GID ? "gid:" : "", digits,
		 *link ? "%" : "", link);
	return buffer;
}

bool address_equal(const Address *a, const Address *b)
{
	return a->kind == b->kind && memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0 &&
	       (a->scope == b->scope || a->scope == 0 || b->scope == 0);
}

bool address_is_link_local(const Address *address)
{
	return address->kind == ADDRESS_IPV6 && address->bytes[0] == 0xfe &&
	       (address->bytes[1] & 0xc0) == 0x80;
}

void address_from_socket(const struct sockaddr *socket_address, Address *address)
{
	const struct sockaddr_in *ipv4 = (const void *)socket_address;
	const struct sockaddr_in6 *ipv6 = (const void *)socket_address;

	*address = (Address){ .kind = ADDRESS_NONE };
	if (socket_address->sa_family == AF_INET6) {
		set_ipv6(address, &ipv6->sin6_addr, ipv6->sin6_scope_id);
	} else if (socket_address->sa_family == AF_INET) {
		address->kind = ADDRESS_IPV4;
		memcpy(address->bytes, &ipv4->sin_addr, sizeof(ipv4->sin_addr));
	}
}

struct sockaddr_storage address_to_socket(const Address *address, uint16_t port)
{
	union {
		struct sockaddr_storage any;
		struct sockaddr_in ipv4;
		struct sockaddr_in6 ipv6;
	} result = {};

	if (address->kind == ADDRESS_IPV4) {
		result.ipv4.sin_family = AF_INET;
		result.ipv4.sin_port = htons(port);
		memcpy(&result.ipv4.sin_addr, address->bytes, sizeof(result.ipv4.sin_addr));
	} else if (address->kind == ADDRESS_IPV6) {
		result.ipv6.sin6_family = AF_INET6;
		result.ipv6.sin6_port = htons(port);
		result.ipv6.sin6_scope_id = address->scope;
		memcpy(&result.ipv6.sin6_addr, address->bytes, sizeof(result.ipv6.sin6_addr));
	}
	return result.any;
}

bool address_list_contains(const AddressList *list, const Address *address)
{
	for (size_t i = 0; i < list->count; i++)
		if (address_equal(&list->items[i], address))
			return true;
	return false;
}

bool subnet_parse(const char *text, Subnet *subnet)
{
	const char *slash = strchr(text, '/');
	AUTO_FREE char *address = must(strndup(text, strcspn(text, "/")));

	if (!address_parse(address, &subnet->address) || (slash && !text_is_number(slash + 1)))
		return false;

	unsigned long bits = subnet->address.kind == ADDRESS_IPV4 ? 32 : 128;
	unsigned long prefix = slash ? strtoul(slash + 1, nullptr, 10) : bits;
	subnet->prefix = prefix;
	return prefix <= bits;
}

const char *subnet_format(char buffer[static 2 * ADDRESS_TEXT_SIZE], const Subnet *subnet)
{
	snprintf(buffer, (size_t)2 * ADDRESS_TEXT_SIZE, "%s/%u", ADDRESS_TEXT(&subnet->address),
		 subnet->prefix);
	return buffer;
}

Address subnet_first(const Subnet *subnet)
{
	Address first = subnet->address;

	for (size_t bit = subnet->prefix; bit < 8 * sizeof(first.bytes); bit++)
		first.bytes[bit / 8] &= ~(0x80U >> bit % 8);
	return first;
}

bool subnet_contains(const Subnet *subnet, const Address *address)
{
	Address first = subnet_first(subnet), other = subnet_first(&(Subnet){ *address, subnet->prefix });

	return address_equal(&first, &other);
}

bool pair_parse(const char *text, AddressPair *pair)
{
	const char *at = strchr(text, '@');

	*pair = (AddressPair){};
	if (!at)
		return address_parse(text, &pair->destination);

	AUTO_FREE char *source = must(strndup(text, at - text));
	return address_parse(source, &pair->source) && address_parse(at + 1, &pair->destination);
}

const char *pair_format(char buffer[static 2 * ADDRESS_TEXT_SIZE], const AddressPair *pair)
{
	const char *source = ADDRESS_TEXT(&pair->source);

	sprintf(buffer, "%s%s%s", source ?: "", source ? "@" : "", ADDRESS_TEXT(&pair->destination) ?: "");
	return buffer;
}

bool pair_matches(const AddressPair *a, const AddressPair *b)
{
	return address_equal(&a->destination, &b->destination) &&
	       (a->source.kind == ADDRESS_NONE || b->source.kind == ADDRESS_NONE ||
		address_equal(&a->source, &b->source));
}

void pair_list_add(PairList *list, const AddressPair *pair)
{
	for (size_t i = 0; i < list->count; i++)
		if (pair_matches(&list->items[i], pair))
			return;
	if (list->count < PATHS_MAX)
		list->items[list->count++] = *pair;
}

bool pair_list_is_mixed(const PairList *list)
{
	for (size_t i = 1; i < list->count; i++)
		if (list->items[i].destination.kind != list->items[0].destination.kind)
			return true;
	return false;
}

/* The resolver would read 010.1 or 0x7f as some address, so names that end in a number are refused. */
static bool is_host_name(const char *text)
{
	const char *last_dot = strrchr(text, '.');
	struct in_addr ignored;

	for (const char *c = text; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("._-", *c))
			return false;
	return !strchr(".-", text[0]) && !strstr(text, "..") &&
	       !text_is_number(last_dot ? last_dot + 1 : text) && !inet_aton(text, &ignored);
}

int host_text_parse(const char *what, const char *text, char **canonical, Error *error)
{
	static const uint8_t zero[16];
	Address address;

	if (text_check_word(what, text, HOST_TEXT_MAX, error) < 0)
		return -1;

	if (address_parse(text, &address) && memcmp(address.bytes, zero, sizeof(zero)) != 0) {
		*canonical = text_duplicate(ADDRESS_TEXT(&address));
		return 0;
	}
	if (!is_host_name(text))
		return error_set(error, ERROR_INVALID,
				 "the %s '%s' is neither a host name nor an address\n"
				 "Write it like storage1, 192.0.2.2, 2001:db8::2, or fe80::2%%eth0 with a "
				 "link of this host.",
				 what, SHOWN(text));

	*canonical = text_duplicate(text);
	for (char *c = *canonical; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return 0;
}

int path_text_parse(const char *text, char **canonical, Error *error)
{
	AUTO_FREE char *source = nullptr, *destination = nullptr;
	const char *at = strchr(text, '@');
	AddressPair pair;

	if (!at)
		return host_text_parse("path", text, canonical, error);

	AUTO_FREE char *source_text = must(strndup(text, at - text));
	if (host_text_parse("path's source", source_text, &source, error) < 0 ||
	    host_text_parse("path's destination", at + 1, &destination, error) < 0)
		return -1;
	if (pair_parse(text, &pair) && pair.source.kind != pair.destination.kind)
		return error_set(
			error, ERROR_INVALID,
			"the path '%s' joins two kinds of address\nUse IPv4, IPv6 or gid: at both ends.",
			text);

	*canonical = text_format("%s@%s", source, destination);
	return 0;
}
