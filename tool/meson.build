tool_sources = files(
  'client.c',
  'command.c',
  'complete.c',
  'main.c',
  'options.c',
  'print/help.c',
  'print/progress.c',
  'print/result.c',
  'print/table.c',
  'verb/change.c',
  'verb/config.c',
  'verb/export.c',
  'verb/mapping.c',
  'verb/path.c',
  'verb/query.c',
  'verb/session.c',
  'verb/verbs.c',
)

rnbd_tool = executable('rnbd-tool', tool_sources,
  dependencies: [core, smartcols, systemd],
  install: true,
)
