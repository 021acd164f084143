"""The dual, handed to cvxopt as any textbook would: an answer that owes nothing to the engine."""

import numpy as np
from cvxopt import matrix, solvers

PRECISE = {"show_progress": False, "abstol": 1e-11, "reltol": 1e-11, "feastol": 1e-10}


def textbook_qp(Q, limits, signs=None):
    """Minimise a'Qa/2 - sum(a) over 0 <= a <= limits, with signs'a = 0. Returns a and the bias."""
    n = len(Q)
    G, h = np.vstack([-np.eye(n), np.eye(n)]), np.append(np.zeros(n), np.broadcast_to(limits, n))
    equality = () if signs is None else (signs[None], np.zeros(1))
    qp = (np.asarray(Q, float), -np.ones(n), G[np.isfinite(h)], h[np.isfinite(h)], *equality)
    answer = solvers.qp(*map(matrix, qp), options=PRECISE)
    return np.ravel(answer["x"]), answer["y"][0] if equality else 0.0
