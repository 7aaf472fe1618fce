themes = files('bw.ini', 'color.ini', 'dark.ini', 'gray.ini', 'pink.ini', 'print.ini', 'report.ini')
install_data(themes, install_dir: get_option('datadir') / 'callviz' / 'themes')
