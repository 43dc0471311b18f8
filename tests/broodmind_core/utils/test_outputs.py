import os

import pytest

from broodmind_core.utils.errors import UserError
from broodmind_core.utils.outputs import reserve_output


@pytest.mark.parametrize("force", [False, True])
def test_pipe_is_never_replaced(tmp_path, force):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(UserError, match="a pipe"), reserve_output(pipe, force):
        pass
    assert pipe.is_fifo()
