/* What the kernel reports, in terms that fit every transport, and how it enters the model. */
#pragma once

#include "model/host.h"

constexpr int DISK_NAME_SIZE = 32;
constexpr int OBSERVED_PATHS_MAX = 128;

typedef struct Disk {
	char name[DISK_NAME_SIZE];
	uint64_t sequence; /* The kernel's diskseq: unlike the name, never reused. 0 for no disk. */
	uint64_t size;
	uint64_t block_size;
	Access access;
	Secret token; /* Of its export; empty on a bare server. */
	bool open;    /* The server has it open for us. */
	bool volatile_cache;
} Disk;

typedef struct DiskReport {
	Disk disk;
	TransportId transport;
	char session[SESSION_NAME_MAX + 2];
	char remote[REMOTE_MAX + 2];
	int poll_queues;
} DiskReport;

/* Counters that the kernel does not keep on this side are -1. */
typedef struct PathDetails {
	char hca[64];
	int64_t hca_port, reads, writes, read_bytes, write_bytes, inflight, failovers, reconnects, latency_ns;
} PathDetails;

/* A client's requests on one path. */
typedef struct Traffic {
	uint64_t sent, writes;
	uint64_t inflight; /* The driver counts these under min-inflight only. */
} Traffic;

typedef struct PathReport {
	AddressPair pair;
	char kernel_name[2 * ADDRESS_TEXT_SIZE];
	bool connected;
	Traffic traffic;
	PathDetails details;
} PathReport;

typedef struct SessionReport {
	SessionSettings settings;
	bool detailed; /* Whether the paths' details were read. */
	size_t path_count;
	PathReport paths[OBSERVED_PATHS_MAX];
} SessionReport;

/* Gives the disk to the mapping that waits for it, or else to a new unmanaged one. */
Mapping *host_observe_disk(Host *host, const DiskReport *report);
void mapping_lose_disk(Mapping *mapping);

/* REPORT is nullptr if the kernel has no such session. Returns whether anything but a counter changed. */
bool session_observe(Session *session, const SessionReport *report);
