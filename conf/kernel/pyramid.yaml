name: pyramid
