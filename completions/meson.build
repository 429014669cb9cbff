install_data('rnbd-tool.bash', rename: 'rnbd-tool', install_dir: datadir / 'bash-completion/completions')
install_data('_rnbd-tool', install_dir: datadir / 'zsh/vendor-completions')
install_data('rnbd-tool.fish', install_dir: datadir / 'fish/vendor_completions.d')
