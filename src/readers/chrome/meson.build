sources += files('chrome.c', 'event.c', 'nesting.c', 'spans.c')
