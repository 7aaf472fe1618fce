sources += files('csv.c', 'html.c', 'html_data.c', 'markdown.c', 'mermaid.c', 'sheet.c')

# The scripts are joined in this order, so each comes after those that it imports.
sources += custom_target(
  input: files(
    'page/page.html',
    'page/screen.css',
    'page/print.css',
    'page/dom.js',
    'page/profile.js',
    'page/details.js',
    'page/flame.js',
    'page/graph.js',
    'page/table.js',
    'page/main.js',
  ),
  output: 'page_files.c',
  command: [embed, '@OUTPUT@', 'cv_page_files', '@INPUT@'],
)
