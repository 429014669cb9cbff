#include "kernel/module.h"

#include <errno.h>
#include <fcntl.h>
#include <libkmod.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

DEFINE_CLEANUP(struct kmod_ctx *, kmod_unref)
DEFINE_CLEANUP(struct kmod_module *, kmod_module_unref)

bool module_is_loaded(const char *name)
{
	AUTO_FREE char *path = text_format("/sys/module/%s/initstate", name);
	char state[16];

	return FILE_READ(-1, path, state) == 0 && text_equal(state, "live");
}

bool module_exists(const char *name)
{
	CLEANUP(kmod_unref_pointer) struct kmod_ctx *context = must(kmod_new(nullptr, nullptr));
	CLEANUP(kmod_module_unref_pointer) struct kmod_module *module = nullptr;

	kmod_set_log_priority(context, 0);
	return kmod_module_new_from_name(context, name, &module) == 0 &&
	       (kmod_module_get_path(module) || kmod_module_get_initstate(module) >= 0);
}

int module_load_with(const char *name, const char *parameters, const char *option, Error *error)
{
	if (module_is_loaded(name))
		return 0;

	CLEANUP(kmod_unref_pointer) struct kmod_ctx *context = must(kmod_new(nullptr, nullptr));
	CLEANUP(kmod_module_unref_pointer) struct kmod_module *module = nullptr;
	struct utsname kernel;

	kmod_set_log_priority(context, 0);
	int r = kmod_module_new_from_name(context, name, &module);
	if (r == 0)
		r = kmod_module_probe_insert_module(module, 0, parameters, nullptr, nullptr, nullptr);
	if (r == 0)
		return 0;

	uname(&kernel);
	if (r == -ENOENT)
		return error_set(error, ERROR_UNSUPPORTED,
				 "the driver is missing: Linux %s has no module %s\n"
				 "Install a kernel built with %s, or build that module for this one.",
				 kernel.release, name, option);
	return error_set(
		error, ERROR_UNSUPPORTED,
		"the driver's module %s does not load: %s\nRun 'modprobe %s' and see the kernel log.", name,
		r < 0 ? strerror(-r) : "its install command in modprobe.d failed", name);
}

int module_load(const char *name, const char *option, Error *error)
{
	return module_load_with(name, nullptr, option, error);
}

int module_unload(const char *name, Error *error)
{
	if (syscall(SYS_delete_module, name, O_NONBLOCK) < 0 && errno != ENOENT)
		return error_set(error, ERROR_FAILED, "cannot unload %s: %m", name);
	return 0;
}
