# It runs none of the product's code, so the sanitizers could add nothing.
if get_option('b_sanitize') == 'none'
  test('model', python, args: ['-B', files('check.py')], suite: 'protocol', timeout: 300)
endif
