name: five_points
