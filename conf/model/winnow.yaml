name: winnow
