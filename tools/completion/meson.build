completions = {
  'varve.bash': 'bash-completion/completions/varve',
  'varve.fish': 'fish/vendor_completions.d/varve.fish',
  'varve.zsh': 'zsh/site-functions/_varve',
}
foreach source, place : completions
  install_data(source, rename: place, install_dir: get_option('datadir'))
endforeach
