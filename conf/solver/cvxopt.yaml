name: cvxopt
