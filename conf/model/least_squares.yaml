name: least_squares
