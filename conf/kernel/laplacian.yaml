name: laplacian
