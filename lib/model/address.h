/* Addresses and paths. Every spelling of one address parses to the same value. */
#pragma once

#include <stdint.h>
#include <sys/socket.h>

#include "base/error.h"

constexpr int HOST_TEXT_MAX = 253;
constexpr int PATHS_MAX = 32;

typedef enum AddressKind {
	ADDRESS_NONE,
	ADDRESS_IPV4,
	ADDRESS_IPV6,
	ADDRESS_GID,
} AddressKind;

typedef struct Address {
	AddressKind kind;
	uint32_t scope; /* The link of a link-local IPv6 address; 0 if unknown, as it is in sysfs. */
	uint8_t bytes[16];
} Address;

typedef struct AddressPair {
	Address source; /* ADDRESS_NONE leaves it to the routing table. */
	Address destination;
} AddressPair;

typedef struct PairList {
	AddressPair items[PATHS_MAX];
	size_t count;
} PairList;

typedef struct AddressList {
	Address items[PATHS_MAX];
	size_t count;
} AddressList;

typedef struct Subnet {
	Address address;
	unsigned prefix;
} Subnet;

/* An address at which a server can be reached over RDMA. */
typedef struct Endpoint {
	Subnet subnet;
	unsigned link;
} Endpoint;

typedef struct EndpointList {
	Endpoint items[PATHS_MAX];
	size_t count;
} EndpointList;

/* These live until the end of the block. */
constexpr int ADDRESS_TEXT_SIZE = 72;
#define ADDRESS_TEXT(address) address_format((char[ADDRESS_TEXT_SIZE]){}, address)
#define PAIR_TEXT(pair) pair_format((char[2 *ADDRESS_TEXT_SIZE]){}, pair)
#define SUBNET_TEXT(subnet) subnet_format((char[2 *ADDRESS_TEXT_SIZE]){}, subnet)

bool address_parse(const char *text, Address *address);
const char *address_format(char buffer[static ADDRESS_TEXT_SIZE], const Address *address);
bool address_equal(const Address *a, const Address *b);
bool address_is_link_local(const Address *address);
void address_from_socket(const struct sockaddr *socket_address, Address *address);
struct sockaddr_storage address_to_socket(const Address *address, uint16_t port);

bool address_list_contains(const AddressList *list, const Address *address);

/* ADDRESS/PREFIX, or an address alone. */
bool subnet_parse(const char *text, Subnet *subnet);
const char *subnet_format(char buffer[static 2 * ADDRESS_TEXT_SIZE], const Subnet *subnet);
Address subnet_first(const Subnet *subnet);
bool subnet_contains(const Subnet *subnet, const Address *address);

/* [SOURCE@]DESTINATION, with addresses only. */
bool pair_parse(const char *text, AddressPair *pair);
const char *pair_format(char buffer[static 2 * ADDRESS_TEXT_SIZE], const AddressPair *pair);
/* A missing source matches any. */
bool pair_matches(const AddressPair *a, const AddressPair *b);
/* Leaves out what the list has already, and what does not fit. */
void pair_list_add(PairList *list, const AddressPair *pair);
/* Whether it has several kinds of address. An RTRS server takes two such paths for one and the same. */
bool pair_list_is_mixed(const PairList *list);

/* Check a host name or address, or a path made of them, and give its one canonical spelling. */
int host_text_parse(const char *what, const char *text, char **canonical, Error *error);
int path_text_parse(const char *text, char **canonical, Error *error);
