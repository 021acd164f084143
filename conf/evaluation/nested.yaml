name: nested
