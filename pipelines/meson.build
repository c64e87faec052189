executable('search', 'search.c', dependencies: [gstreamer, cjson])
