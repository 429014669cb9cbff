# What needs no kernel interface. It is all that rnbd-tool links, which keeps its start fast.
core_sources = files(
  'base/error.c',
  'base/file.c',
  'base/index.c',
  'base/json.c',
  'base/memory.c',
  'base/parse.c',
  'base/text.c',
  'fields/fields.c',
  'fields/mapping-fields.c',
  'fields/path-fields.c',
  'fields/session-fields.c',
  'model/address.c',
  'model/host.c',
  'model/mapping.c',
  'model/observation.c',
  'model/record.c',
  'model/session.c',
  'model/spec.c',
  'plan/bind.c',
  'plan/plan.c',
  'plan/progress.c',
  'plan/step.c',
)

kernel_sources = files(
  'kernel/block.c',
  'kernel/module.c',
  'kernel/mounts.c',
  'kernel/probe.c',
  'kernel/route.c',
  'kernel/uevent.c',
  'kernel/usage.c',
  'transport/transport.c',
  'transport/rnbd/device-steps.c',
  'transport/rnbd/read.c',
  'transport/rnbd/rnbd.c',
  'transport/rnbd/session-steps.c',
)

core = declare_dependency(
  link_with: static_library('core', core_sources, dependencies: json),
  include_directories: '.',
  dependencies: json,
)

kernel_dependencies = [core, blkid, kmod, mount, rdmacm]
kernel = declare_dependency(
  link_with: static_library('kernel', kernel_sources, dependencies: kernel_dependencies),
  dependencies: kernel_dependencies,
)
