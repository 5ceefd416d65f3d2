"""Ridge regression that needs no grid of penalties."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from noisefit.checks import Array, aligned, nonnegative, real, squarable
from noisefit.linear.decomposition import check_size
from noisefit.linear.sweep import BLOCK_ENTRIES, blocks
from noisefit.sklearn.regression import Spread, regress_table
from noisefit.sklearn.table import training_tables
from noisefit.storage import Stored


class AutoRidge(Stored, MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Ridge regression for predicting new rows, averaged over the strength of the penalty.

    Leave-one-out and the restricted likelihood each average the fits, and the two count equally.
    Like `Ridge`, it penalises all coefficients alike, so scale the columns first unless they
    share a unit. Identical rows are held out together. A fitted estimator keeps no training
    row: its size is the number of features times the rank of X.

    Parameters
    ----------
    fit_intercept : bool
        Whether to fit an unpenalised constant.

    Attributes
    ----------
    coef_ : (n,) or (k, n) array
        The coefficients. Each of k targets is fitted as it would be alone.
    intercept_ : float or (k,) array
        The constant, or zero.
    df_ : float or (k,) array
        The degrees of freedom spent, counting the intercept.
    alpha_ : float or (k,) array
        The `alpha`, or λ², at which one `Ridge` spends as many. It is near this fit, not equal.
    noise_std_ : float or (k,) array
        The noise in a row of average weight, by corrected leave-one-out.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : (n,) array
        Their names, if X was a data frame.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = AutoRidge().fit(X[:400], y[:400])
    >>> mean, std = model.predict(X[400:403], return_std=True)
    >>> print(mean.round(), std.round())
    [180.  93. 151.] [56. 56. 56.]
    """

    __module__ = "noisefit.sklearn"

    def __init__(self, *, fit_intercept: bool = True) -> None:
        self.fit_intercept = fit_intercept

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "AutoRidge":
        """Fit the training rows, and return the estimator.

        Parameters
        ----------
        X : (m, n) array, data frame or sparse matrix
            A sparse matrix is made dense. One that would take over 8 GiB is refused.
        y : (m,) or (m, k) array
            The targets. One column is taken as (m,), as `RidgeCV` takes it.
        sample_weight : (m,) array, optional
            A weight of two pulls as two copies of the row would, and zero drops it. Only their
            ratios matter, except in a tally, which lists each combination of a few values of X
            and y once. There they also say how many readings were made.
        """
        if not isinstance(self.fit_intercept, bool | np.bool_):
            raise ValueError(f"fit_intercept must be True or False, but is {self.fit_intercept!r}")
        check_size("X", getattr(X, "shape", ()))
        aligned(X=X, y=y, sample_weight=sample_weight)
        X, y = validate_data(
            self, X, y, accept_sparse="csr", dtype=np.float64, multi_output=True, y_numeric=True
        )
        X = real("X", X)
        Y = real("y", y).reshape(len(X), -1)
        squarable("X", X.reshape(-1, 1))
        squarable("y", Y)
        groups, tables = zip(
            *training_tables(X, Y, checked_weights(sample_weight, len(X))), strict=True
        )
        fits = [regress_table(table, bool(self.fit_intercept)) for table in tables]
        self._order = np.argsort(np.concatenate(groups))
        self._spreads = [fit.spread for fit in fits]
        self.coef_ = self._by_target([fit.slopes for fit in fits]).T
        self.intercept_ = self._by_target([fit.intercept for fit in fits])
        self.df_ = self._by_target([fit.df for fit in fits])
        self.alpha_ = self._by_target([fit.alpha for fit in fits])
        self.noise_std_ = self._by_target([spread.noise_std for spread in self._spreads])
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Predict the targets of new rows.

        Parameters
        ----------
        X : (rows, n) array, data frame or sparse matrix
            The new rows.
        return_std : bool
            Whether to return a pair: the predictions, and the standard deviation of a new
            reading about each. It counts the noise, which is taken to be the same in all rows,
            and the doubt about the coefficients, which grows away from the training rows.
        """
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        mean = X @ self.coef_.T + self.intercept_
        if not return_std:
            return mean
        parts = (real("X", X[rows]) for rows in blocks(len(mean), BLOCK_ENTRIES // X.shape[1]))
        std = [self._by_target([spread(part) for spread in self._spreads]) for part in parts]
        return mean, np.concatenate(std).reshape(mean.shape)

    def _by_target(self, results: list[Array]) -> Any:
        """Join the tables' results along their last axis, which a single target drops."""
        joined = np.concatenate(results, axis=-1)[..., self._order]
        return joined if len(self._order) > 1 else joined[..., 0][()]

    def _state(self) -> dict[str, Any]:
        state = dict(vars(self))
        if "_spreads" in state:
            state["spreads"] = [vars(spread) for spread in state.pop("_spreads")]
            state["order"] = state.pop("_order")
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        if "spreads" in state:
            self._spreads = [Spread(**spread) for spread in state.pop("spreads")]
            self._order = state.pop("order")
        super()._restore(state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def checked_weights(sample_weight: ArrayLike | None, m: int) -> Array:
    """One weight for each of m rows. As in scikit-learn, a single number stands for them all."""
    weights = nonnegative("sample_weight", 1 if sample_weight is None else sample_weight, (0, 1))
    if weights.shape not in ((), (m,)):
        raise ValueError(f"sample_weight has {len(weights)} entries but X has {m} rows")
    if not weights.any():
        raise ValueError("every sample_weight is zero, which leaves nothing to fit")
    return weights * np.ones(m)
