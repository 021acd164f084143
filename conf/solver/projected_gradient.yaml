name: projected_gradient
