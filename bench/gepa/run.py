"""Fit a judge with dspy.GEPA against an OpenAI-compatible server, for `bench real`.

It reads settled.jsonl and test.jsonl in FOLDER. It writes there gepa.jsonl, the answers on the
test rows, and gepa.json, with the calls, tokens and final prompt. Run again, it resumes.
"""

import argparse
import json
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import dspy
from dspy.utils.exceptions import AdapterParseError
from meter import Meter, MeteredEngine
from tasks import Row, Task, read_rows, spell

THREADS = 16
MAX_TOKENS = 16_000


def plain_program(task: Task) -> dspy.Predict:
    """The question and the possible answers: GEPA's starting point."""
    answer_type, instruction = task.answer_type()
    fields = {name: (str, dspy.InputField()) for name in task.inputs} | {
        "reasoning": (str, dspy.OutputField(desc="One or two sentences citing the evidence.")),
        "label": (answer_type, dspy.OutputField()),
    }
    return dspy.Predict(dspy.Signature(fields, f"{task.question} {instruction}"))


def examples(task: Task, rows: list[Row]) -> list[dspy.Example]:
    return [
        dspy.Example(**task.fields(row), label=row[task.label]).with_inputs(*task.inputs)
        for row in rows
    ]


def language_model(model: str, engine: MeteredEngine, temperature: float) -> dspy.LM:
    settings = {"temperature": temperature, "max_tokens": MAX_TOKENS}
    return dspy.LM(f"openai/{model}", engine=engine, model_type="chat", **settings)


def optimise(task: Task, meter: Meter, work: Path, args: argparse.Namespace) -> dspy.Predict:
    def metric(
        gold: dspy.Example,
        pred: dspy.Prediction,
        trace: Any = None,
        pred_name: str | None = None,
        pred_trace: Any = None,
    ) -> dspy.Prediction:
        feedback = f"You answered {spell(pred.label)}, and the label is {spell(gold.label)}."
        return dspy.Prediction(score=1.0 - task.loss(gold.label, pred.label), feedback=feedback)

    judge, writer = MeteredEngine(args.base_url, meter), MeteredEngine(args.base_url, meter)
    optimiser = dspy.GEPA(
        metric=metric,
        auto="light",
        reflection_lm=language_model(args.writer_model, writer, 1.0),
        num_threads=THREADS,
        log_dir=str(work / "state"),
        gepa_kwargs={"stop_callbacks": lambda _: bool(judge.failure or writer.failure)},
    )
    train, validation = task.split()
    with dspy.context(lm=language_model(args.model, judge, 0.0)):
        best = optimiser.compile(
            plain_program(task), trainset=examples(task, train), valset=examples(task, validation)
        )
    # GEPA scores a failed call as 0 and carries on, so an outage would pass for a poor result.
    if failure := judge.failure or writer.failure:
        raise SystemExit(
            f"the model failed while fitting: {failure}\n"
            f"hint: GEPA's saved state counts that as a wrong answer; delete {work} and run again"
        )
    return best


def predict(program: dspy.Predict, lm: dspy.LM, task: Task, row: Row) -> dict[str, Any]:
    line = {"id": row["id"], "run": 0}
    try:
        reply = program(lm=lm, **task.fields(row))
    except AdapterParseError:
        return line | {"unparseable": True}
    return line | {"label": reply.label}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("base_url")
    for name in ("model", "writer-model", "label", "question"):
        parser.add_argument(f"--{name}", required=True)
    parser.add_argument("--input", action="append", required=True, help="a column to show")
    args = parser.parse_args()
    if (args.folder / "gepa.json").exists():
        return

    # Without this, DSPy fetches a price list from the internet on its first call.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    work = args.folder / "gepa"
    work.mkdir(exist_ok=True)
    dspy.configure(adapter=dspy.JSONAdapter())
    dspy.configure_cache(disk_cache_dir=str(work / "cache"))

    rows = read_rows(args.folder / "settled.jsonl")
    task = Task(args.question, args.input, args.label, rows)
    fitting = Meter(work / "fit-calls.jsonl")
    program = optimise(task, fitting, work, args)

    tester = MeteredEngine(args.base_url, Meter(work / "test-calls.jsonl"))
    answer = partial(predict, program, language_model(args.model, tester, 0.0), task)
    with ThreadPoolExecutor(THREADS) as pool:
        lines = list(pool.map(answer, read_rows(args.folder / "test.jsonl")))
    (args.folder / "gepa.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))

    versions = {name: version(name) for name in ("dspy", "gepa")}
    summary = fitting.totals() | {"prompt": program.signature.instructions, "versions": versions}
    # The summary marks the work as finished, so it appears last and whole.
    draft = work / "summary.json"
    draft.write_text(json.dumps(summary, indent=2) + "\n")
    draft.replace(args.folder / "gepa.json")


if __name__ == "__main__":
    main()
