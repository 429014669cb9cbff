executable('floor', 'floor.c', dependencies: threads)

# The linker takes each symbol from the first file that has it.
executable('rnbdd-simulated', 'simulation.c',
  include_directories: '../../daemon',
  link_with: daemon,
  link_args: '-Wl,--allow-multiple-definition',
  dependencies: daemon_dependencies,
)
