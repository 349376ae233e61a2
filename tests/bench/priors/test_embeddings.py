from types import SimpleNamespace

import torch
from invented import curved

from tabfrontier.bench.priors import embeddings


class OnApple(torch.Tensor):
    def double(self):
        raise TypeError("Cannot convert a MPS Tensor to float64 dtype")

    def cpu(self):
        return self.as_subclass(torch.Tensor)


def test_no_float64_is_asked_of_apples_gpu(monkeypatch):
    model = SimpleNamespace(col_embedder=torch.nn.Identity(), row_interactor=torch.nn.Identity(), row_num_cls=1)

    def predict(_):
        model.col_embedder(torch.full((1, 4, 3, 2), 0.5).as_subclass(OnApple))
        model.row_interactor(torch.full((1, 4, 3), 2.0).as_subclass(OnApple))

    fitted = SimpleNamespace(model_=model, predict_proba=predict)
    monkeypatch.setattr(embeddings, "tabicl", lambda *_, **__: SimpleNamespace(fit=lambda *_: fitted))
    found = embeddings.representations_of(embeddings.embed((curved(40, 0), "weights")))
    assert found["tabicl joined"].tolist() == [[0.5, 0.5, 2, 2, 2]]
