"""`learn` and `risk` as scikit-learn classifiers."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mdl.data.amounts import SampleWeight, weight_array
from mdl.data.memory import collected, frame_columns, label_values
from mdl.data.notices import notify
from mdl.errors import DataError, MdlError
from mdl.learning import learn, risk
from mdl.model.model import Model
from mdl.options import Options

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import assert_all_finite
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data
except ImportError as error:
    raise ImportError(
        "the classifiers need scikit-learn 1.6 or later: install it, or mdl's extra `sklearn`"
    ) from error


class _ProgramClassifier(Options, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One short program, found by `_search`.

    X may hold numbers, dates, categories, text and missing cells. After `fit`, `model_` is the
    `mdl.Model`, with the program, its certificate and the frontier.
    """

    model_: Model
    classes_: NDArray[Any]
    _search: Callable[..., Model]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Whole sample weights fit like copies, and others are relative. No bound counts them.

        `groups` has for each row the subject that it comes from.
        """
        X = _table(X)
        validate_data(self, X, y, skip_check_array=True)
        labels = column_or_1d(y, warn=True)
        classes = _classes(labels)
        # A series brings the target's name.
        is_series = hasattr(y, "name") and not hasattr(y, "columns")
        options, present = self.get_params(deep=False), classes
        if sample_weight is not None:
            if self.weight is not None:
                raise MdlError("give either weight or sample_weight, not both")
            options["weight"] = SampleWeight(weights := weight_array(sample_weight, len(labels)))
            present = np.unique(labels[weights != 0]) if weights.any() else classes
        options["class_weight"] = self._weights(present)
        if groups is not None:
            if self.group is not None:
                raise MdlError("give either group or groups, not both")
            options["group"] = groups
        model = self._search(X, y if is_series else labels, **options)
        # A loop over many fits must end, and not go on with one that was cut short.
        if model.stopped == "interrupt":
            raise KeyboardInterrupt
        self.model_ = model
        self._names = _columns(X)[0]
        unseen = [label for label in self.model_.labels if label not in classes.tolist()]
        self.classes_ = np.union1d(classes, unseen) if unseen else classes
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        rows = self._rows(X)
        return np.asarray(self.classes_[self._positions(self.model_.predict(rows))])

    def predict_proba(self, X: Any, weighted: bool = True) -> NDArray[np.float64]:
        """The model's chance of each of `classes_`.

        Class weights shift the chances, unless `weighted` is false. A class whose rows all had
        no weight has no chance.
        """
        rows = self._rows(X)
        known = self.model_.predict_proba(rows, weighted)
        chances = np.zeros((len(known), len(self.classes_)))
        chances[:, self._positions(self.model_.labels)] = known
        return chances

    def _weights(self, classes: NDArray[Any]) -> Any:
        """A fold may lack a rare label, whose weight then has nothing to weigh."""
        if not isinstance(self.class_weight, Mapping):
            return self.class_weight
        present = {*classes.tolist(), *label_values(classes)}
        absent = [key for key in self.class_weight if not present & {key, str(key)}]
        notify(*(f"No row has the label {key!r}, so its weight is not used." for key in absent))
        return {key: weight for key, weight in self.class_weight.items() if key not in absent}

    def _positions(self, labels: Any) -> list[int]:
        position_of = {label: at for at, label in enumerate(self.classes_)}
        return [position_of[label] for label in labels]

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self)
        X = validate_data(self, _table(X), reset=False, skip_check_array=True)
        # scikit-learn has compared the names, and then goes by position.
        columns = _columns(X)[1]
        names = getattr(self, "feature_names_in_", self._names)
        return dict(zip(names, columns, strict=True))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.non_deterministic = self.time_limit is not None
        return tags


class OccamClassifier(_ProgramClassifier):
    """A classifier that is one short rule. The parameters are the keywords of `mdl.learn`."""

    _search = staticmethod(learn)


class RiskClassifier(_ProgramClassifier):
    """A classifier that is one short score. The parameters are the keywords of `mdl.risk`."""

    _search = staticmethod(risk)


def _table(X: Any) -> Any:
    """A data frame as it is, with a type for each column, and all else as an array."""
    if (frame := collected(X)) is not None:
        return frame
    dtype = object if isinstance(X, list | tuple) else None
    X = check_array(X, dtype=dtype, accept_sparse=True, ensure_all_finite=False, input_name="X")
    if hasattr(X, "toarray"):
        return X.toarray()
    if X.dtype == object and any(isinstance(cell, dict | list | set) for cell in X.flat):
        raise TypeError("each cell of the X argument must be a string, a number, a date or missing")
    return X


def _columns(X: Any) -> tuple[list[Any], list[Any]]:
    return (list(range(X.shape[1])), list(X.T)) if isinstance(X, np.ndarray) else frame_columns(X)


def _classes(labels: NDArray[Any]) -> NDArray[Any]:
    if labels.dtype == object and any(label is None for label in labels):
        raise DataError("y has a missing label")
    assert_all_finite(labels, input_name="y")
    check_classification_targets(labels)
    classes = np.unique(labels)
    if len(label_values(classes)) < len(classes):
        raise DataError("y has a blank label, or labels that differ only in padding or encoding")
    return classes
