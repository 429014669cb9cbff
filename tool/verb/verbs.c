#include "verb/verbs.h"

/* In the order of the help. */
const Verb *const verbs[] = {
	&verb_map,
	&verb_unmap,
	&verb_list,
	&verb_show,
	&verb_resize,
	&verb_remap,
	&verb_wait,
	&verb_session_list,
	&verb_session_show,
	&verb_session_set,
	&verb_session_reconnect,
	&verb_session_disconnect,
	&verb_session_reset_stats,
	&verb_path_list,
	&verb_path_add,
	&verb_path_remove,
	&verb_path_reconnect,
	&verb_path_disconnect,
	NULL,
};
