"""The measurements of `ladder check`, and the limits that they are compared with."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

MAX_FREE_TIER_ZIP_BYTES = 50 * 2**20
MAX_MEAN_STEP_MS = 40.0


@dataclass
class CheckReport:
    """The field names are the keys of `ladder check --json`."""

    size: int  # of the zip, in bytes
    start_up: float | None = None  # seconds until the bot joined
    longest_silence: float = 0.0  # the most seconds between a response and the next request
    exit_seconds: float = 0.0
    exit_status: int | None = None
    result: str | None = None
    loops: int = 0
    steps: dict[str, Any] = field(default_factory=dict)  # mean_ms and worst_ms; Broodmind adds errors and policy
    tags: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    peak_memory: int = 0  # bytes
    log: str | None = None  # the path of the bot's output, which is kept if there are faults

    def add_fault(self, message: str) -> None:
        if message not in self.faults:
            self.faults.append(message)

    def check_limits(self) -> None:
        """Add a fault for each of the ladder's limits that the measurements exceed."""
        if self.size > MAX_FREE_TIER_ZIP_BYTES:
            self.add_fault(f"The zip is over {MAX_FREE_TIER_ZIP_BYTES // 2**20} MB.")
        if self.exit_status is None:
            self.add_fault("The bot did not exit in time, and was killed.")
        elif self.exit_status != 0:
            self.add_fault(f"The bot's exit status was {self.exit_status}.")
        if (mean_ms := self.steps.get("mean_ms", 0)) > MAX_MEAN_STEP_MS:
            self.add_fault(f"A step takes {mean_ms:.1f} ms on average, over the limit of {MAX_MEAN_STEP_MS:.0f} ms.")
        if self.steps.get("errors"):
            self.add_fault(f"{self.steps['errors']} steps raised an exception.")

    @property
    def has_crashed(self) -> bool:
        return not self.result or self.exit_status != 0 or bool(self.steps.get("errors"))
