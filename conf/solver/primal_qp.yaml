name: primal_qp
