import numpy as np
import pytest

from broodmind_core.agent.features import Observation
from ladder.history import OpponentHistory


@pytest.mark.parametrize("content", [b"", b"\xff\x00", b"[]", b'{"matches": 3}', b'{"matches": [{}]}'])
def test_corrupt_history_is_replaced(tmp_path, content):
    OpponentHistory(tmp_path, "opponent").save_result("a", "defeat")
    OpponentHistory(tmp_path, "opponent").path.write_bytes(content)
    history = OpponentHistory(tmp_path, "opponent")
    assert history.select_policy(["a", "b"]) == "a"
    history.save_result("a", "defeat")
    assert OpponentHistory(tmp_path, "opponent").select_policy(["a", "b"]) == "b"


def test_unwritable_data_directory_is_ignored(tmp_path):
    (tmp_path / "data").write_text("not a directory")
    history = OpponentHistory(tmp_path / "data", "opponent")
    history.save_result("a", "defeat")
    history.save_decisions(np.zeros(1, Observation.dtype), np.zeros(1, int), "classic", "defeat")
    assert history.select_policy(["a", "b"]) == "a"


def test_opponent_id_is_not_used_as_path(tmp_path):
    OpponentHistory(tmp_path / "a" / "data", "../../escape").save_result("a", "victory")
    assert [path.parent for path in tmp_path.rglob("*.json")] == [tmp_path / "a" / "data" / "opponents"]


def test_oldest_decisions_are_evicted(tmp_path, monkeypatch):
    monkeypatch.setattr(f"{OpponentHistory.__module__}.MAX_DECISION_BYTES", 20_000)
    for _ in range(8):
        history = OpponentHistory(tmp_path, "opponent")
        history.save_decisions(np.zeros(9, Observation.dtype), np.zeros(9, int), "classic", "tie")
    paths = list(tmp_path.rglob("*.npz"))
    assert sum(path.stat().st_size for path in paths) <= 20_000
    assert str(history.match_id) in {path.stem for path in paths}
