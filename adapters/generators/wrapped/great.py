"""GReaT (Borisov et al. 2023): the `be-great` package fine-tunes a language model on rows written as sentences."""

import io
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from importlib import import_module
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tabfrontier.adapters.generators.wrapped import sentences
from tabfrontier.bench.plugins.generator import Generator, OnCheckpoint
from tabfrontier.bench.plugins.space import Parameter
from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.support.progress import counting
from tabfrontier.bench.support.seeding import seeded
from tabfrontier.bench.tables.training_data import TrainingData

TINY = "tiny"
FEWEST_A_PASS, MOST_A_PASS = 25, 200
LEAST_VALID_SHARE = 0.1
"""With fewer valid rows than this, guided sampling takes over from plain, and then gives up."""
TRIES_A_CELL = 3
LENGTH_MARGIN = 1.15


def _write_tiny_model(folder: str, columns: list[dict[str, Any]]) -> None:
    """Random weights, and a vocabulary of characters and the table's own words: it needs no download."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    text = [f"{column['name']} is {' '.join(column['labels'])}" for column in columns]
    trainer = trainers.BpeTrainer(special_tokens=["<|endoftext|>"], initial_alphabet=list("0123456789.-e,;"))
    tokenizer.train_from_iterator(text, trainer)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|endoftext|>").save_pretrained(folder)
    size: dict[str, Any] = {"vocab_size": tokenizer.get_vocab_size(), "n_embd": 32, "n_layer": 2, "n_head": 2}
    size |= {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0}
    GPT2LMHeadModel(GPT2Config(**size, bos_token_id=0, eos_token_id=0)).save_pretrained(folder)


def _stops(tokenizer: Any) -> list[int]:
    return [tokenizer.convert_tokens_to_ids(","), tokenizer.eos_token_id]


def _only(choices: Sequence[str], tokenizer: Any, prompt_length: int) -> Callable[[int, Any], list[int]]:
    """The tokens that may come next, if the answer is to be one of `choices`."""
    following: dict[tuple[int, ...], set[int]] = {}
    stops = _stops(tokenizer)
    for tokens in tokenizer([f" {choice}" for choice in choices], add_special_tokens=False)["input_ids"]:
        for length in range(len(tokens) + 1):
            following.setdefault(tuple(tokens[:length]), set()).update(tokens[length : length + 1] or stops)
    return lambda _, so_far: list(following.get(tuple(so_far.tolist()[prompt_length:]), stops))


@contextmanager
def quietly() -> Iterator[None]:
    """The package prints progress bars and advice, and some of it to standard output."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        yield


def fixed_training(steps: int, seed: int) -> dict[str, Any]:
    """A decaying rate would make each checkpoint depend on the last one asked for."""
    return {"max_steps": steps, "lr_scheduler_type": "constant", "save_strategy": "no", "seed": seed}


class Great(Generator):
    """GReaT: a language model, fine-tuned on rows written as sentences. It wants a GPU."""

    steps = (1000, 2000, 5000, 10000)
    default_step = 2000
    requires: ClassVar[dict[str, str]] = {"be_great": "be-great>=0.0.14,<0.1"}
    space = {
        "learning_rate": Parameter(1e-5, 1e-3, log=True),
        "batch_size": Parameter(choices=(8, 16, 32)),
        "temperature": Parameter(0.5, 1.2),
    }
    trial_options: ClassVar[dict[str, Any]] = {"model": TINY, "learning_rate": 3e-3}
    trial_steps = (60, 70)

    def __init__(
        self,
        model: str = "distilbert/distilgpt2",
        learning_rate: float = 5e-5,
        batch_size: int = 8,
        temperature: float = 0.7,
        sample_seconds: float = 3_000,
        training: Mapping[str, Any] | None = None,
    ) -> None:
        if not min(learning_rate, batch_size, temperature, sample_seconds) > 0:
            raise ValueError("learning_rate, batch_size, temperature and sample_seconds must be above 0.")
        self.model, self.learning_rate, self.batch_size = model, learning_rate, batch_size
        self.temperature, self.sample_seconds, self.training = temperature, sample_seconds, dict(training or {})
        self._counts: dict[str, float] = {}

    def prepare(self) -> None:
        import_module("be_great")

    def _package_model(self, columns: list[dict[str, Any]], folder: str, **training: Any) -> Any:
        from be_great import GReaT

        if self.model == TINY:
            _write_tiny_model(folder, columns)
        try:
            return GReaT(folder if self.model == TINY else self.model, folder, batch_size=self.batch_size, **training)
        except OSError as error:
            raise GeneratorError(f"The language model {self.model!r} cannot be loaded: {error}") from error

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        from torch.optim.optimizer import register_optimizer_step_post_hook

        columns = sentences.describe(data)
        frame = sentences.as_words(columns, data.values)
        fixed = fixed_training(steps[-1], seed)
        with tempfile.TemporaryDirectory() as folder, quietly(), seeded(seed):
            great = self._package_model(columns, folder, **self.training | fixed, learning_rate=self.learning_rate)
            # With no end mark, as the package has it, a sentence's last number runs on into further digits.
            great.tokenizer.add_eos_token, great.tokenizer.padding_side = True, "right"
            # The package's limit of 100 tokens would cut every row of a wide table short.
            tokens = max(map(len, great.tokenizer(sentences.write(frame))["input_ids"]))
            room = getattr(great.model.config, "max_position_embeddings", np.inf)
            if tokens >= room:
                raise GeneratorError(f"A row takes {tokens:,} tokens, and {self.model} reads at most {room:,}.")
            # The package's own object would keep the whole of a numeric first column.
            start = sentences.opening(columns[-1 if data.target is None else data.target], frame)
            state = {"columns": columns, "start": start, "tokens": int(min(LENGTH_MARGIN * tokens + 2, room))}
            cells = [f" {cell}" for cell in set(frame.to_numpy().flat)]
            state["cell_tokens"] = max(map(len, great.tokenizer(cells)["input_ids"]))

            def count(*_: Any) -> None:
                taken.done += 1
                if taken.done in steps:
                    weights = {
                        name: value.detach().float().cpu().numpy() for name, value in great.model.named_parameters()
                    }
                    checkpoint(taken.done, state | {"step": taken.done, "weights": weights})

            with register_optimizer_step_post_hook(count), counting("Steps", steps[-1]) as taken:
                great.fit(frame, random_conditional_col=False)

    def _continue(self, great: Any, prompts: list[str], choices: Sequence[str] = (), **limits: Any) -> list[str]:
        from be_great.great_utils import _convert_tokens_to_text

        given = great.tokenizer(prompts, padding=True, return_tensors="pt", return_token_type_ids=False)
        settings = {"do_sample": True, "temperature": self.temperature, "pad_token_id": great.tokenizer.pad_token_id}
        if choices:
            limits["prefix_allowed_tokens_fn"] = _only(choices, great.tokenizer, given["input_ids"].shape[1])
        tokens = great.model.generate(**given.to(great.model.device), **settings, **limits)
        added = _convert_tokens_to_text(tokens[:, given["input_ids"].shape[1] :], great.tokenizer)
        return [text.replace(great.tokenizer.eos_token, "").replace(great.tokenizer.pad_token, "") for text in added]

    def _plain_rows(self, great: Any, state: Any, rows: int, rng: np.random.Generator) -> pd.DataFrame:
        """The model writes whole sentences. The package's own loop hides errors and invalid rows, and has no end."""
        from be_great.great_utils import _convert_text_to_tabular_data

        name, chances = state["start"]
        starts = [f"{name} is {value}," for value in rng.choice(list(chances), rows, p=list(chances.values()))]
        ends = self._continue(great, starts, max_length=state["tokens"])
        texts = [start + end for start, end in zip(starts, ends, strict=True)]
        return _convert_text_to_tabular_data(texts, [column["name"] for column in state["columns"]])

    def _guided_rows(self, great: Any, state: Any, rows: int, rng: np.random.Generator) -> pd.DataFrame:
        """The model is asked for one column at a time. The package does this a row at a time, far more slowly."""
        limits = {"max_new_tokens": state["cell_tokens"], "eos_token_id": _stops(great.tokenizer)}
        texts, words = pd.Series([""] * rows), pd.DataFrame(index=range(rows))
        for column in rng.permutation(state["columns"]):
            name, asking = column["name"], texts.index
            words[name] = ""
            for _ in range(TRIES_A_CELL):
                if len(asking):
                    prompts = list(texts[asking] + f"{name} is")
                    ends = self._continue(great, prompts, column["labels"], **limits)
                    words.loc[asking, name] = [end.partition(",")[0].strip() for end in ends]
                    asking = asking[~np.isfinite(sentences.read(column, words.loc[asking, name]))]
            texts = (texts + f"{name} is " + words[name] + ", ")[texts.index.difference(asking)]
        return words

    def _restore(self, state: Any) -> Any:
        import torch

        from tabfrontier.bench.support.devices import default_device

        with tempfile.TemporaryDirectory() as folder:
            great = self._package_model(state["columns"], folder)
        for name, parameter in great.model.named_parameters():
            parameter.data = torch.tensor(state["weights"][name]).to(parameter.dtype)
        great.model.to(default_device()).eval()
        return great

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        rng, deadline = np.random.default_rng(seed), time.monotonic() + self.sample_seconds
        found, plain, guided = np.empty((0, len(state["columns"]))), 0, 0
        with quietly(), counting("Valid rows", rows) as valid:
            great = self._restore(state)
            while len(found) < rows:
                is_late = time.monotonic() > deadline
                if is_late or len(found) < LEAST_VALID_SHARE * guided:
                    why = f"The limit of {self.sample_seconds:g} seconds ran out" if is_late else "Train for longer"
                    raise GeneratorError(
                        f"Too few valid rows at step {state['step']:,}: {len(found):,} of the {rows:,} needed, "
                        f"from {plain:,} plain and {guided:,} guided attempts. {why}."
                    )
                count = int(np.clip(1.1 * (rows - len(found)), FEWEST_A_PASS, MOST_A_PASS))
                if guided or len(found) < LEAST_VALID_SHARE * plain:
                    words, guided = self._guided_rows(great, state, count, rng), guided + count
                else:
                    words, plain = self._plain_rows(great, state, count, rng), plain + count
                found = np.vstack([found, sentences.valid_rows(state["columns"], words)])
                valid.done = len(found)
        attempted = plain + guided
        self._counts = {"rows_attempted": attempted, "rows_invalid": attempted - len(found), "rows_guided": guided}
        return found[:rows]

    def sample_counts(self) -> dict[str, float]:
        return self._counts
