name: primal_dual
