/* Where rnbdd is found. */
#pragma once

#define RUNTIME_DIRECTORY "/run/rnbd"
#define DAEMON_SOCKET RUNTIME_DIRECTORY "/rnbdd.socket"
/* udev finds the name of a disk here: under its sequence number, or its device-mapper UUID. */
#define NAMES_DIRECTORY RUNTIME_DIRECTORY "/names"
#define NAME_PROPERTY "RNBD_NAME"

#define BUS_NAME "org.rnbd.Manager1"
#define BUS_PATH "/org/rnbd/Manager1"
#define BUS_INTERFACE BUS_NAME
#define BUS_JOB_INTERFACE BUS_INTERFACE ".Job"

/* One item of a batch: name, changed, device, error name, error text. */
#define BUS_RESULT "(sbsss)"
