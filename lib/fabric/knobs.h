/* The settings of a link that 'fabric setup' can change. Each value is a number. */
#pragma once

#include "config/link.h"
#include "fabric/fabric.h"

typedef struct Site {
	Fabric fabric;
	const LinkSpec *spec;
	bool force;
	const char *manager; /* The service that configures the link or its VLAN, if any. */
	const Netdev *netdev;
	const Netdev *top; /* The VLAN, if one is asked for, or else the link. nullptr while there is none. */
	const Port *port;  /* nullptr while there is none. */
} Site;

typedef struct Knob {
	const char *name;
	int (*wanted)(const Site *site);              /* UNASKED if it is to stay. */
	int (*read)(const Site *site);                /* -ENODEV while its owner is missing; -EOPNOTSUPP. */
	int (*write)(const Site *site, int value);    /* A negative errno on failure. */
	char *(*format)(const Site *site, int value); /* nullptr for a plain number. */
	bool of_manager;                              /* A network manager would set it back. */
	bool optional;                                /* An adapter that lacks it is no failure. */
} Knob;

/* In the order of setting. Ends with an empty row. */
constexpr int KNOBS_MAX = 16;
extern const Knob knobs[KNOBS_MAX];

int site_read(Site *site, Error *error);
