"""The life of a model's state: how a fit replaces it, and how it is stored."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from spanlearn._core import FORMAT

_Fit = TypeVar("_Fit", bound=Callable[..., Any])


def keep_parameters(arguments: dict[str, Any]) -> None:
    """Store a constructor's `locals()` under their own names, as scikit-learn requires."""
    vars(arguments["self"]).update({k: v for k, v in arguments.items() if k != "self"})


def all_or_nothing(fit: _Fit) -> _Fit:
    """Run `fit` on a draft, so that an error or Ctrl-C leaves the model as it was."""

    @functools.wraps(fit)
    def fit_draft(self: Any, *args: Any, **kwargs: Any) -> Any:
        draft = object.__new__(type(self))
        vars(draft).update({k: v for k, v in vars(self).items() if not k.endswith("_")})
        fit(draft, *args, **kwargs)
        self.__dict__ = vars(draft)
        return self

    return cast(_Fit, fit_draft)


class Stored:
    """Pickles with a format number, which is checked on loading."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_format": FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        found = state.pop("_format", None)
        if found != FORMAT:
            raise ValueError(
                f"This {type(self).__name__} is stored in format {found!r}, and this spanlearn "
                f"reads format {FORMAT}. Upgrade spanlearn, or load another copy if it is damaged."
            )
        vars(self).update(state)
