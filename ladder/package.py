"""Builds the zip that the ladder runs. The same sources and policies always give the same bytes."""

from __future__ import annotations

import io
import json
import re
import zipfile
from collections.abc import Collection, Sequence
from pathlib import Path

from bot.policy import FunctionPolicy, NetworkPolicy, find_policy_file, load_policy
from broodmind_core.utils.errors import UserError
from ladder.compatibility import check_compatibility
from ladder.join import MANIFEST_NAME, PROJECT_ROOT
from ladder.redaction import check_local_paths, redact_policy

# An allowlist, so that no token, dataset or training code is packaged.
SOURCE_PATTERNS = (
    "bot/*.py",
    "broodmind_core/**/*.py",
    "broodmind_core/**/*.csv",
    "ladder/__init__.py",
    "ladder/join.py",
    "ladder/history.py",
)
EXCLUDED_SOURCES = ("broodmind_core/utils/outputs.py", "broodmind_core/utils/toml.py")
SPELL_POLICY_PATTERN = "bot/policies/spells/*.npz"
ENTRY_POINT = "import sys\n\nfrom ladder.join import main\n\nmain(sys.argv[1:])\n"
DEFAULT_POLICIES = ("bundled:full", "bundled:scripted_full", "bundled:classic")
MAX_LABEL_LENGTH = 24


def _find_files(*patterns: str) -> dict[str, Path]:
    paths = (path for pattern in patterns for path in PROJECT_ROOT.glob(pattern))
    return {path.relative_to(PROJECT_ROOT).as_posix(): path for path in paths}


def _get_file_label(path: Path) -> str:
    """Return the name of the policy file `path`, or of its run directory, in characters that are valid in a tag."""
    path = path.resolve()
    name = path.parent.name if path.name == "policy.npz" else path.stem
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:MAX_LABEL_LENGTH]


def _make_unique(label: str, used_labels: Collection[str]) -> str:
    while label in used_labels:
        label = f"{label}_{len(used_labels) + 1}"
    return label


def _collect_policies(specs: Sequence[str]) -> dict[str, bytes]:
    """Return the zip members for `specs`: the policy files, and the manifest that lists them in order."""
    members, manifest = dict[str, bytes](), dict[str, str]()
    for spec in dict.fromkeys(specs):
        policy = load_policy(spec)
        if isinstance(policy, FunctionPolicy):
            raise UserError(f"{spec} is Python code. Record its games and clone them with `train --algo bc` first.")
        if isinstance(policy, NetworkPolicy) and (path := find_policy_file(spec)):
            label = _make_unique(_get_file_label(path), manifest)
            manifest[label] = f"policies/{label}.npz"
            members[manifest[label]] = redact_policy(path)
        else:
            manifest[_make_unique(policy.name, manifest)] = policy.name
    return members | {MANIFEST_NAME: json.dumps(manifest, indent=1).encode()}


def build_package(policies: Sequence[str] = ()) -> bytes:
    """Return the zip. The bot starts with the first of `policies`, and switches against an opponent that beats it."""
    members = {"run.py": ENTRY_POINT.encode(), **_collect_policies(policies or DEFAULT_POLICIES)}
    members |= {name: redact_policy(path) for name, path in _find_files(SPELL_POLICY_PATTERN).items()}
    for name, path in _find_files(*SOURCE_PATTERNS).items():
        if name not in EXCLUDED_SOURCES:
            members[name] = path.read_bytes()
            check_local_paths(name, members[name], (PROJECT_ROOT, Path.home()))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in sorted(members):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o644 << 16  # Unix permissions on every platform
            archive.writestr(entry, members[name], zipfile.ZIP_DEFLATED, 9)
        check_compatibility(archive, "The bot")
    return content.getvalue()
