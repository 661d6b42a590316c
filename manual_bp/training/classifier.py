"""`train` as a scikit-learn classifier."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import assert_all_finite, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from manual_bp.core.model import Model
from manual_bp.core.names import Columns
from manual_bp.primitives import Array
from manual_bp.training.fitting import train

_FLOATS = (np.float64, np.float32)


class BackpropClassifier(ClassifierMixin, BaseEstimator):
    """The parameters are those of `manual_bp.train`, and `model_` is the model that it returns."""

    def __init__(
        self,
        hidden: int | Sequence[int] = 25,
        *,
        lam: float | None = None,
        optimizer: str = "lbfgs",
        iterations: int = 200,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        activation: str = "sigmoid",
        output: str = "sigmoid",
        loss: str | None = None,
        scale: bool = True,
        held_out: float | None = None,
        patience: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.hidden = hidden
        self.lam = lam
        self.optimizer = optimizer
        self.iterations = iterations
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.activation = activation
        self.output = output
        self.loss = loss
        self.scale = scale
        self.held_out = held_out
        self.patience = patience
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.output not in ("sigmoid", "softmax"):
            raise ValueError(f"A classifier's output is sigmoid or softmax, not {self.output!r}.")
        X, y = validate_data(self, X, y, dtype=_FLOATS)
        check_classification_targets(y)
        settings = self.get_params()
        seed = settings.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        model = train(X, y, **settings, seed=seed, progress=False)
        assert model.history
        if model.history.stopped == "interrupted":  # or a search would go on to its next fit
            raise KeyboardInterrupt
        names = tuple(getattr(self, "feature_names_in_", ())) or None
        self.model_ = replace(model, columns=Columns(names))
        self.classes_ = np.array(model.classes, dtype=np.asarray(y).dtype)
        self.n_iter_ = len(model.history.cost) - 1
        return self

    def predict(self, X: ArrayLike) -> Array:
        return self._apply(Model.predict, X).astype(self.classes_.dtype, copy=False)

    def predict_proba(self, X: ArrayLike) -> Array:
        """Sigmoid outputs, each one class against the rest, are divided by their sum."""
        z = self._apply(Model.logits, X)
        if z.shape[1] == 1:
            z = np.hstack([-z, z])
        return softmax(z if self.output == "softmax" else log_expit(z), axis=1)

    def _apply(self, method: Callable[[Model, Array], Array], X: ArrayLike) -> Array:
        """The model looks for NaN itself, so scikit-learn only looks to word the complaint."""
        check_is_fitted(self)
        checked = validate_data(self, X, dtype=_FLOATS, reset=False, ensure_all_finite=False)
        try:
            return method(self.model_, checked)
        except ValueError:
            assert_all_finite(checked, input_name="X")
            raise
