name: coordinate
