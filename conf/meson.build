# systemd and udev search PREFIX/lib for both /usr and /usr/local. D-Bus and polkit read only /usr/share.
unit_directory = 'lib/systemd/system'
rules_directory = 'lib/udev/rules.d'
paths = {'bindir': prefix / get_option('bindir'), 'sbindir': prefix / get_option('sbindir')}

foreach unit : ['rnbd-boot.service', 'rnbd-metrics.service', 'rnbd-shutdown.service', 'rnbdd.service']
  configure_file(input: unit + '.in', output: unit, configuration: paths, install_dir: unit_directory)
endforeach
install_emptydir(get_option('sysconfdir') / 'rnbd')
install_data('rnbd-metrics.timer', 'rnbdd.socket', install_dir: unit_directory)
install_data('rnbd-alerts.yml', install_dir: datadir / 'rnbd-tool')
install_data('57-rnbd-gates.rules', '57-rnbd-holds.rules', '60-rnbd.rules', '96-rnbd.rules',
  install_dir: rules_directory)
configure_file(
  input: '63-rnbd-sources.rules.in',
  output: '63-rnbd-sources.rules',
  configuration: paths,
  install_dir: rules_directory,
)
install_data('org.rnbd.Manager1.conf', install_dir: datadir / 'dbus-1/system.d')
install_data('org.rnbd.Manager1.service', install_dir: datadir / 'dbus-1/system-services')
install_data('org.rnbd.policy', install_dir: datadir / 'polkit-1/actions')
