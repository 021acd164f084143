name: one_class
