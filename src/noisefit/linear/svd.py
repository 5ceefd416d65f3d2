"""A thin SVD that drops rounding error, suited to the matrix's shape and scaling."""

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from noisefit.checks import Array
from noisefit.linear.low_rank import low_rank
from noisefit.precision import ACCUMULATED_ERROR, EPSILON, TINY

WORTH_SQUARING = 10**6  # the mn² from which it pays to ask whether M is well conditioned


def svd(
    M: Array, norms: Array, graded: bool, error: float, loss: float = 0
) -> tuple[Array, Array, Array]:
    """Return U, σ and V, less the singular values that a relative `error` in M could explain.

    `norms` are the sizes of the columns, and `graded` says that they differ widely.
    `loss` is any greater error that squaring M may cause.
    """
    if len(M) < M.shape[1]:  # Jacobi's method does not apply, and the quick paths want a tall M
        # The loss from squaring falls only on x: U stays orthonormal, so residuals and leverages
        # keep their digits, as they would not for a tall M.
        V, sigma, U = svd(M.T, norms, False, error, ACCUMULATED_ERROR)
        return U, sigma, V
    if not graded and (gram := safe_gram(M, max(error, loss))) is not None:
        squares, V = np.linalg.eigh(gram)
        sigma, V = np.sqrt(squares[::-1]), V[:, ::-1].copy()
        return M @ (V / sigma), sigma, V
    if graded:
        # Jacobi's method is accurate relative to each column's own norm.
        sigma, U, V, work, _, failed = lapack.dgejsv(M, joba=0, jobr=0, jobp=0)
        if failed:
            raise np.linalg.LinAlgError("the singular value decomposition did not converge")
        sigma = sigma * (work[0] / work[1])
        keep = sigma > error * (norms @ np.abs(V))
        return U[:, keep], sigma[keep], V[:, keep]
    Q, short = low_rank(M, error) or (None, M)
    U, sigma, Vt = plain_svd(short)
    rank = np.count_nonzero(sigma > error * max(sigma.max(initial=0), norms.max(initial=0)))
    U = U[:, :rank]
    return U if Q is None else Q @ U, sigma[:rank], Vt[:rank].T


def plain_svd(M: Array, full_matrices: bool = False) -> tuple[Array, Array, Array]:
    """LAPACK's SVD by divide and conquer or, on the rare matrix that defeats it, by QR steps."""
    try:
        return np.linalg.svd(M, full_matrices=full_matrices)
    except np.linalg.LinAlgError:
        return linalg.svd(M, full_matrices=full_matrices, lapack_driver="gesvd")


def safe_gram(M: Array, error: float) -> Array | None:
    """MᵀM, if M is so well conditioned that squaring it loses no more than `error`."""
    if M.size * M.shape[1] < WORTH_SQUARING:
        return None
    for part in (M[:, :8], M):  # most ill-conditioned matrices show it in a few columns
        gram = part.T @ part
        size = np.abs(gram).sum(axis=0).max()  # no less than the largest eigenvalue
        if not TINY < size < 1 / TINY:
            return None
        try:  # succeeds only if every eigenvalue is above the shift
            np.linalg.cholesky(gram - size * EPSILON / error * np.eye(len(gram)))
        except np.linalg.LinAlgError:
            return None
    return gram


def column_norms(M: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->j", M, M))
