"""The built-in plugins. svmlab finds them through entry points, as it finds any others."""
