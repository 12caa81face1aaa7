"""Says why a pickle that names this module cannot be loaded. Those from before `_pickles` have no check."""

from ._pickles import of_another_release


def __getattr__(name: str) -> object:
    raise of_another_release() if name in ("Encoder", "NamedClasses") else AttributeError(name)
