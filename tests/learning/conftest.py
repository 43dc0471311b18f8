import json

import pandas as pd
import pytest
from click.testing import CliRunner

from cli.evaluate import record


@pytest.fixture(scope="session")
def demos(tmp_path_factory):
    directory = tmp_path_factory.mktemp("demos")
    result = CliRunner().invoke(record, ["--games", "30", "--map", "Hollow", "--out", str(directory), "--json"])
    summary = json.loads(result.stdout)
    assert (summary["games"], summary["decisions"]) == (30, len(pd.read_parquet(directory)))
    return directory
