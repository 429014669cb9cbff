#include "server/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "log.h"

static int make_link(const char *folder, const char *path, const Grant *grant)
{
	AUTO_FREE char *target = text_format("/dev/%s", grant->gate_name);

	/* The links' names are the secrets. */
	mkdir(NAMESPACES_DIRECTORY, 0700);
	mkdir(folder, 0700);
	if (symlink(target, path) == 0 || errno == EEXIST)
		return 0;
	log_message(LOG_ERR, "Cannot make a link in %s: %m.", folder);
	return -1;
}

static int update_link(const Grant *grant, const char *session, bool wanted)
{
	AUTO_FREE char *folder = text_format(NAMESPACES_DIRECTORY "/%s", session);
	AUTO_FREE char *ticket = ticket_format(grant->export->spec.name, &grant->token);
	AUTO_FREE char *path = text_format("%s/%s", folder, ticket);

	if (wanted)
		return make_link(folder, path, grant);
	unlink(path);
	rmdir(folder);
	return 0;
}

void folders_update(Grant *grant)
{
	for (size_t i = 0; i < grant->dropped.count; i++)
		update_link(grant, grant->dropped.items[i], false);
	text_list_clear(&grant->dropped);

	/* After a restart, leave things as they are until the gate has been looked at. */
	if (!grant->links_due || (!grant->leaving && !grant->gate_open && !grant->backoff.until))
		return;

	grant->links_due = false;
	for (size_t i = 0; i < grant->sessions.count; i++)
		grant->links_due |=
			update_link(grant, grant->sessions.items[i], grant->gate_open && !grant->leaving) < 0;
}

static bool is_accounted_for(const Host *host, const char *ticket)
{
	AUTO_FREE char *name = text_duplicate(ticket);
	Secret token = ticket_split(name);
	const Export *export = index_get(&host->exports, name);

	if (export)
		GRANT_FOREACH(grant, export)
			if (secret_matches(&grant->token, &token))
				return true;
	return false;
}

void folders_sweep(const Host *host)
{
	AUTO_CLOSEDIR DIR *folders = directory_list(AT_FDCWD, NAMESPACES_DIRECTORY);

	for (const char *session; (session = directory_next(folders));) {
		AUTO_CLOSEDIR DIR *links = directory_list(dirfd(folders), session);

		for (const char *ticket; (ticket = directory_next(links));)
			if (!is_accounted_for(host, ticket))
				unlinkat(dirfd(links), ticket, 0);
		unlinkat(dirfd(folders), session, AT_REMOVEDIR);
	}
}
