"""DiffICL's checks and studies for a GPU. A run stops after --minutes, and the same command goes on from there.

Exits with 0 when all is done, 1 when a check fails, 2 without a GPU, and 3 when work is left.
"""

import argparse
import json
import multiprocessing
import re
import sys
import time
from pathlib import Path

import joblib
from gpu_plan import PRETRAININGS, STUDIES

USUAL_STEPS = ["check", "large", "paper-size"]
TINY_PRETRAINING = {"training.steps": 2, "training.tables_a_batch": 2, "training.held_out_episodes": 1}
TINY_PRETRAINING |= {"training.max_columns": 4, "sampling.max_context_rows": 60}


def check(out: Path, is_tiny: bool) -> bool:
    import gpu_check
    import torch

    if not (path := out / "devices.json").exists():
        checks = [gpu_check.check(name, *each) for name, each in gpu_check.paths(is_tiny).items()]
        device = torch.cuda.get_device_name() if torch.cuda.is_available() else "cpu"
        record = {"device": device, "torch": torch.__version__, "threads": torch.get_num_threads(), "checks": checks}
        path.write_text(json.dumps(record, indent=1) + "\n")
    checks = json.loads(path.read_text())["checks"]
    for each in checks:
        print(
            f"{each['path']}: {'agrees' if each['agrees'] else 'DIFFERS'} (error {each['relative_error']:.2g}), "
            f"{each['seconds']} s against {each['processor_seconds']} s on the processor. {' '.join(each['kernels'])}"
        )
    return all(each["agrees"] for each in checks)


def _pretrain_in_turn(names: list[str], out: Path, is_tiny: bool) -> None:
    import gpu_tables
    from rich.console import Console

    from tabfrontier.adapters.generators.difficl.preset import load_preset
    from tabfrontier.adapters.generators.difficl.pretraining.run import pretrain

    for name in names:
        base, changes = PRETRAININGS[name]
        preset = load_preset(base).changed(changes | (TINY_PRETRAINING if is_tiny else {}))
        record = pretrain(preset, gpu_tables.load(out).corpora, out / "weights" / name, 0, None, Console(quiet=True))
        print(f"{name}: held-out loss {record.best.loss:.4f} after {record.seconds:.0f} s.", flush=True)


def _summarise_pretrainings(out: Path) -> None:
    """A line for each finished run, so that a study's figures can be kept without its weights."""
    from tabfrontier.adapters.generators.difficl.model import Model
    from tabfrontier.adapters.generators.difficl.pretraining.run import RECORD, PretrainingRecord

    with (out / "pretrainings.jsonl").open("w") as lines:
        for path in sorted(out.glob("weights/*/model.safetensors")):
            record = PretrainingRecord.load(path.with_name(RECORD))
            line = {"label": path.parent.name, "parameters": Model.load(path).parameter_count, "device": record.device}
            line |= {"tables": record.preset.training.most_tables, "seconds": record.seconds}
            print(json.dumps(line | record.best.model_dump()), file=lines)


def pretrain_side_by_side(step: str, out: Path, is_tiny: bool, deadline: float) -> bool:
    """In a step such as a+b,c one process pretrains a and then b, while another pretrains c."""
    spawn = multiprocessing.get_context("spawn")
    runs = [spawn.Process(target=_pretrain_in_turn, args=(each.split("+"), out, is_tiny)) for each in step.split(",")]
    for run in runs:
        run.start()
    for run in runs:
        run.join(max(deadline - time.time(), 0))
        run.terminate()
    if is_done := all(run.exitcode == 0 for run in runs):
        _summarise_pretrainings(out)
    return is_done


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", default=USUAL_STEPS, help=", ".join(["check", *PRETRAININGS, *STUDIES]))
    parser.add_argument("--out", type=Path, default=Path("out/gpu"))
    parser.add_argument("--corpus", type=Path, action="append", default=[], help="with none, the prior alone is used")
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--datasets", type=lambda text: text.split(","), help="in place of the 14")
    parser.add_argument("--only", type=lambda text: text.split(","), help="some of a study's entries")
    parser.add_argument("--seeds", type=int, default=5, help="at most")
    parser.add_argument("--processor", action="store_true", help="go on without a GPU")
    parser.add_argument("--minutes", type=float, default=9)
    parser.add_argument("--jobs", type=int, default=joblib.cpu_count())
    parser.add_argument("--tiny", action="store_true", help="a rehearsal that needs no GPU")
    options = parser.parse_args(arguments)
    names = {name for step in options.steps if step not in ("check", *STUDIES) for name in re.split("[+,]", step)}
    if unknown := names - set(PRETRAININGS):
        parser.error(f"there is no step {', '.join(sorted(unknown))}")
    deadline = time.time() + 60 * options.minutes

    import gpu_scores
    import gpu_tables
    import torch

    if not (options.tiny or options.processor or torch.cuda.is_available()):
        print(
            "PyTorch sees no CUDA GPU, and these steps need one. --processor runs them all the same.", file=sys.stderr
        )
        return 2
    options.out.mkdir(parents=True, exist_ok=True)
    gpu_tables.prepare(options.out, options.corpus, options.datasets, options.data_dir)
    for step in options.steps:
        if step == "check":
            if not check(options.out, options.tiny):
                return 1
            continue
        if step in STUDIES:
            study = STUDIES[step].narrowed(options.only, options.seeds)
            study = study.tiny() if options.tiny else study
            is_done = gpu_scores.run(step, study, options.out, options.datasets, options.jobs, deadline)
        else:
            is_done = pretrain_side_by_side(step, options.out, options.tiny, deadline)
        if not is_done:
            print("Work is left. Run the same command again.", file=sys.stderr)
            return 3
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
