project('rnbd-tool', 'c',
  version: '0.1.0',
  license: 'GPL-2.0-or-later',
  meson_version: '>= 1.0',
  default_options: ['warning_level=2', 'buildtype=debugoptimized', 'b_pie=true'],
)

compiler = meson.get_compiler('c')
oldest = compiler.get_id() == 'clang' ? '22' : '16'
assert(compiler.version().version_compare('>= ' + oldest),
  'rnbd-tool needs GCC 16 or Clang 22, not @0@ @1@'.format(compiler.get_id(), compiler.version()))

add_project_arguments(
  # Not as c_std, whose choices in Meson 1.0 end before it.
  '-std=gnu23',
  '-D_GNU_SOURCE',
  '-DPROJECT_VERSION="@0@"'.format(meson.project_version()),
  '-ffunction-sections',
  '-fstack-protector-strong',
  '-Wformat=2',
  '-Wimplicit-fallthrough',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wundef',
  '-Wvla',
  # Callbacks have fixed signatures, and tables leave out what is zero.
  '-Wno-missing-field-initializers',
  '-Wno-unused-parameter',
  language: 'c',
)
add_project_link_arguments('-Wl,--gc-sections', '-Wl,-z,relro,-z,now', language: 'c')

blkid = dependency('blkid')
ibverbs = dependency('libibverbs')
json = dependency('json-c', version: '>= 0.16', include_type: 'system')
kmod = dependency('libkmod')
mount = dependency('mount')
netlink = dependency('libnl-3.0', include_type: 'system')
rdmacm = dependency('librdmacm')
smartcols = dependency('smartcols')
systemd = dependency('libsystemd', version: '>= 252')
threads = dependency('threads')

prefix = get_option('prefix')
datadir = get_option('datadir')

subdir('lib')
subdir('daemon')
subdir('tool')
subdir('conf')
subdir('completions')
subdir('man')
subdir('tests/fuzz')
subdir('tests/unit')
subdir('tests/benchmark')
