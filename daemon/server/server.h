/* The server's end of the channel between daemons. It listens only while this host has exports. */
#pragma once

#include "manager.h"

typedef struct Server Server;

Server *server_new(Manager *manager);
void server_free(Server *server);

/* Starts or stops the listener, and answers what can be answered now. */
void server_update(Server *server);
/* For when the RDMA devices have changed. */
void server_restart(Server *server);
/* Clients see that in the next answer, and look for new paths. */
void server_notice_links(Server *server);

bool server_busy(const Server *server);
/* Returns 1 if it listens, and 0 while that is open. */
int server_check_listening(const Server *server, Error *error);
