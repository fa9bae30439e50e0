"""How a fit replaces a model's state."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Fit = TypeVar("_Fit", bound=Callable[..., Any])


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
