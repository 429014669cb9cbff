fuzz_target = files('message.c')

if get_option('fuzzer')
  executable('fuzz-message', fuzz_target, dependencies: core, link_args: '-fsanitize=fuzzer')
endif
