cmocka = dependency('cmocka', required: false, disabler: true)

unit_tests = {
  'channel': fuzz_target,
  'config': ['world.c'],
  'export': [],
  'fabric': [],
  'parse': [],
  'plan': ['world.c'],
  'spec': [],
}

foreach name, helpers : unit_tests
  test(name,
    executable(name + '.test', name + '.c', helpers, dependencies: [kernel, cmocka]),
    env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP', 'UBSAN_OPTIONS': 'halt_on_error=1'},
    protocol: 'tap',
    timeout: 300,
  )
endforeach
