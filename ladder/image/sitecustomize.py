"""Restricts a bot's imports to its own files, the standard library and the packages of AI Arena's Docker image."""

from __future__ import annotations

import os
import sys
from typing import Any

IMAGE_PACKAGES = """
    sc2 s2clientprotocol google numpy scipy torch aiohttp loguru portpicker mpyq gymnasium stable_baselines3 tensorflow
    sklearn pandas pydantic yaml requests rich psutil
""".split()
TRANSITIVE_DEPENDENCIES = """
    aiohappyeyeballs aiosignal attr attrs frozenlist multidict propcache yarl idna typing_extensions certifi urllib3
    charset_normalizer pydantic_core annotated_types typing_inspection dateutil six pytz sympy mpmath networkx jinja2
    markupsafe filelock fsspec torchgen cloudpickle farama_notifications joblib threadpoolctl pygments markdown_it mdurl
    colorama win32_setctime
""".split()
ALLOWED_MODULES = {*sys.stdlib_module_names, *IMAGE_PACKAGES, *TRANSITIVE_DEPENDENCIES}


class ImageImportFilter:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        if "." in name or name.startswith("_") or name in ALLOWED_MODULES:
            return
        if not (os.path.exists(name) or os.path.exists(f"{name}.py")):
            raise ModuleNotFoundError(f"No module named {name!r} on the ladder", name=name)


sys.meta_path.insert(0, ImageImportFilter)  # type: ignore[arg-type]
