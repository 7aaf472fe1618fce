subdir('gmon')
subdir('trace')
