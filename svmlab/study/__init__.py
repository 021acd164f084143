"""One run, from plugins to a RunResult."""
