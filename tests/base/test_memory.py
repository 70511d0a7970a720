import pytest

from tokviz.base import memory


@pytest.mark.parametrize(("seconds", "calls"), [(0.05, 0), (3.0, 1)])
def test_only_heavy_work_returns_memory_even_if_it_is_interrupted(seconds, calls, monkeypatch):
    clock, returned = [0.0], []
    monkeypatch.setattr(memory.time, "process_time", lambda: clock[0])
    monkeypatch.setattr(memory, "return_memory", lambda: returned.append(True))

    def interrupted():
        with memory.returned_if_heavy():
            clock[0] = seconds
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert len(returned) == calls
