name: bounds
