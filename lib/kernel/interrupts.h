/* An adapter's interrupt vectors, and the processors that they go to. */
#pragma once

#include <stddef.h>

constexpr int VECTORS_MAX = 1024;
constexpr int PROCESSORS_MAX = 1024;

typedef struct Interrupts {
	struct {
		unsigned number, processor;
	} vectors[VECTORS_MAX];
	size_t count;
	unsigned near[PROCESSORS_MAX]; /* The processors of its NUMA node. */
	size_t near_count;
} Interrupts;

/* ADAPTER is its folder in sysfs, or one beneath that. */
void interrupts_read(int adapter, Interrupts *interrupts);
bool interrupts_are_piled(const Interrupts *interrupts);
int interrupt_move(unsigned number, const char *processors);
bool irqbalance_runs(void);
