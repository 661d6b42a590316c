import sys

import pytest


@pytest.fixture(autouse=True)
def one_pytorch_thread():
    """On a busy machine, its threads wait for each other far longer than tiny arrays take."""
    if torch := sys.modules.get("torch"):
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        yield
        torch.set_num_threads(threads)
    else:
        yield
