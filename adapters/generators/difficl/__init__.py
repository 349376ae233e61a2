"""DiffICL: a diffusion model, pretrained on many tables, that reads a new one as its context.

A table is encoded into latents, a denoiser that reads those turns noise into new latents, and they are decoded.

    generator.py      the class that the harness calls; start here
    fitting.py        a table to a context, and a context to new rows
    model.py          a denoiser with its preset: building, storing and sampling
    preset.py         the settings, with the files in presets/ and the shipped weights in weights/
    compact/          the shipped design
        normal_scores.py                 the encoder and decoder
        estimates.py                     closed-form denoisers, from mixtures.py, additive.py and ties.py
        dependence.py, shapes.py         what is learned about a context's covariance and about its columns
        context.py, column_graph.py      what the network reads
        network.py, sample_attention.py  the network, which weighs and corrects the estimates; see layers.py too
        conditioning.py                  sampling with some cells given
        masked/                          the second objective, which draws columns of few values again
    paper/            the published design: encoders.py, dual_axis.py, decoders.py
    pretraining/      corpora.py, episodes.py, objective.py, trainer.py, run.py, in the order that data flows
"""

from tabfrontier.adapters.generators.difficl.generator import DiffICL

__all__ = ["DiffICL"]
