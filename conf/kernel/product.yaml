name: product
