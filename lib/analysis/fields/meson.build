lib_sources += files('explain.c', 'key_field.c', 'layout.c')
