import pytest
import torch

from tabfrontier.bench.support.seeding import seeded


def test_work_on_the_processor_never_starts_cuda(monkeypatch):
    def old_driver(*_):
        raise RuntimeError("The NVIDIA driver on your system is too old")

    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "_lazy_init", old_driver)
    monkeypatch.setattr(torch.cuda.random, "_lazy_init", old_driver)
    with pytest.raises(RuntimeError, match="too old"), torch.random.fork_rng(device_type="cuda"):
        pass
    before = torch.get_rng_state()
    with seeded(3):
        assert torch.rand(1) == torch.rand(1, generator=torch.Generator().manual_seed(3))
    assert torch.equal(torch.get_rng_state(), before)
