/* What a worker is told about a gate, and what it finds. */
#pragma once

#include "export/spec.h"
#include "model/observation.h"

/* Gates are dm-9NNNNN, and their loop devices loop9NNNNN. The udev rules know them by that. */
constexpr int GATE_NUMBER_FIRST = 900000;
constexpr int GATE_NUMBER_COUNT = 100000;

/* The driver's folder for a session is NAMESPACES_DIRECTORY/SESSION, and has links to gates. */
#define NAMESPACES_DIRECTORY "/run/rnbd/namespaces"

/* An identity that starts so holds for one boot: the disk has nothing lasting to be known by. */
#define IDENTITY_OF_BOOT "boot:"
/* One that contains this is of a disk that is empty after each boot. */
#define IDENTITY_OF_MEMORY ":memory/"

typedef struct Source {
	char kernel_name[DISK_NAME_SIZE]; /* Empty for a file. */
	uint64_t size;
	bool quiet; /* No event tells when it grows. */
} Source;

typedef struct GateOrder {
	unsigned number;
	char source[SOURCE_MAX + 1];
	char identity[IDENTITY_SIZE];
	bool read_only; /* The export is. */
	bool writable;  /* This gate is to be. */
	bool claimed;   /* Another gate of the export has the source already. */
	bool flush;     /* Before it is closed. A fence waits for no disk's cache. */
} GateOrder;

typedef struct GateReport {
	bool known;
	bool open; /* It leads to the source. */
	bool writable;
	bool lost;   /* It led to a source that has gone. */
	bool fenced; /* A client had it open when it was closed. */
	Source source;
	char identity[IDENTITY_SIZE];
} GateReport;

static inline bool is_gate_device(const char *kernel_name)
{
	const char *number = text_after(kernel_name, "dm-") ?: text_after(kernel_name, "loop");

	return text_is_number(number) && strtoul(number, nullptr, 10) - GATE_NUMBER_FIRST < GATE_NUMBER_COUNT;
}
