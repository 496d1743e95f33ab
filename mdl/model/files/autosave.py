"""Saving a model while its search goes on."""

import logging
from pathlib import Path
from time import monotonic

from mdl.errors import MdlError
from mdl.model.audit import Auditor
from mdl.search.outcome import Outcome

_SECONDS_SEARCHED_PER_SECOND_SAVING = 10


class Autosave:
    """Saves the model when the frontier has improved, unless saving would slow the search."""

    def __init__(self, auditor: Auditor, objective: str, path: str | Path) -> None:
        self._auditor = auditor
        self._objective = objective
        self._path = path
        self._saved: list[tuple[int, int]] = []
        self._not_before = 0.0
        self._has_failed = False

    def __call__(self, outcome: Outcome) -> None:
        shape = [(point.bits, point.loss) for point in outcome.frontier]
        began = monotonic()
        if shape == self._saved or began < self._not_before or self._objective not in outcome.picks:
            return
        model = self._auditor.model(outcome)
        try:
            model.save(self._path)
            self._saved = shape
        except MdlError as error:
            if not self._has_failed:
                logging.getLogger("mdl").warning("The search goes on, but %s.", error)
            self._has_failed = True
        self._not_before = began + (monotonic() - began) * _SECONDS_SEARCHED_PER_SECOND_SAVING
