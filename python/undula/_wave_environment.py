"""The environment variables of the wave solvers. Each has an UNDULA_ name and, below it in
authority, the NLSE package's."""

from __future__ import annotations

import os

from undula._options import means_yes


def variable(name: str) -> str | None:
    return os.environ.get(f"UNDULA_{name}") or os.environ.get(f"NLSE_{name}") or None


def inherited_options() -> dict[str, object]:
    """What the NLSE_ names ask for. The library reads the UNDULA_ names itself."""
    options: dict[str, object] = {}
    for option in ("backend", "quiet", "fuse_propagator"):
        value = os.environ.get(f"NLSE_{option.upper()}")
        if value and not os.environ.get(f"UNDULA_{option.upper()}"):
            options[option] = value if option == "backend" else means_yes(value)
    return options


def name_origin(error: Exception) -> None:
    """Of a run that was given no backend. The library cannot know where its choice came from."""
    name = inherited_options().get("backend")
    if name and str(error).startswith("backend "):
        error.args = (f"NLSE_BACKEND is set to {name!r}, and {error}",)


def plans_afresh() -> bool:
    return means_yes(variable("FORCE_BENCHMARK"))
