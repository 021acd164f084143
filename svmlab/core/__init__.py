"""The maths: contracts, problems, kernel matrices and certificates."""
