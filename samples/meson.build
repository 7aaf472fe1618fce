# Built with the tests, only so that they are linted and cannot rot.
executable('raytracer', 'raytracer.c', dependencies: cc.find_library('m'))
executable('threads', 'threads.c', dependencies: dependency('threads'))
executable('orders', 'orders.c')
executable('orders-sorted', 'orders.c', c_args: '-DSORTED')

if add_languages('cpp', native: false, required: get_option('tests'))
  foreach name : ['routes', 'word_count']
    executable(name, name + '.cpp', override_options: 'cpp_std=c++17')
  endforeach
endif
