name: substrings
