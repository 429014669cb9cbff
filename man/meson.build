scdoc = find_program('scdoc')

foreach page : ['org.rnbd.Manager1.5', 'rnbd-tool.8', 'rnbd.json.5', 'rnbdd.8']
  custom_target(page,
    input: page + '.scd',
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
