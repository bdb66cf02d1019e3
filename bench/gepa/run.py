"""Measure a one-line prompt and dspy.GEPA against an OpenAI-compatible server.

For each data set and arm this writes OUT/<set>/<arm>.predictions.jsonl, for
`judgefit score`, and OUT/<set>/<arm>.json, with the calls, tokens, time and
final prompt. Run again, it skips finished arms and resumes the one cut short.
"""

import argparse
import json
import os
import platform
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import dspy
from dspy.utils.exceptions import AdapterParseError
from meter import Meter, MeteredEngine
from tasks import TASKS, Row, Task, class_weights, first_rows, spell, split

ARMS = ("one-line", "gepa")
THREADS = 4
TASK_MODEL = {"temperature": 0.0, "max_tokens": 200}
REFLECTION_MODEL = {"temperature": 1.0, "max_tokens": 600}


def one_line_program(task: Task, rows: list[Row]) -> dspy.Predict:
    """The question and the class names: the baseline, and GEPA's starting point."""
    classes = tuple(sorted({row[task.label] for row in rows}))
    label_type: Any = bool if isinstance(classes[0], bool) else Literal[classes]
    fields = {name: (str, dspy.InputField()) for name in task.inputs} | {
        "reasoning": (str, dspy.OutputField(desc="One or two sentences citing the evidence.")),
        "label": (label_type, dspy.OutputField()),
    }
    prompt = f"{task.question} Answer with one of: {', '.join(map(spell, classes))}."
    return dspy.Predict(dspy.Signature(fields, prompt))


def examples(task: Task, rows: list[Row]) -> list[dspy.Example]:
    weights = class_weights(rows, task.label)
    return [
        dspy.Example(
            **{name: row[name] for name in task.inputs},
            label=row[task.label],
            weight=weights[row[task.label]],
        ).with_inputs(*task.inputs)
        for row in rows
    ]


def metric(
    gold: dspy.Example,
    pred: dspy.Prediction,
    trace: Any = None,
    pred_name: str | None = None,
    pred_trace: Any = None,
) -> dspy.Prediction:
    """Charge a wrong row its weight, so that a right one has GEPA's perfect score of 1."""
    truth = spell(gold.label)
    if pred.label == gold.label:
        return dspy.Prediction(score=1.0, feedback=f"Right: the label is {truth}.")
    return dspy.Prediction(
        score=1.0 - gold.weight,
        feedback=f"Wrong: you answered {spell(pred.label)}, but the label is {truth}.",
    )


def language_model(model: str, engine: MeteredEngine, settings: dict[str, Any]) -> dspy.LM:
    return dspy.LM(f"openai/{model}", engine=engine, model_type="chat", **settings)


def optimise(
    program: dspy.Predict,
    task: Task,
    rows: list[Row],
    meter: Meter,
    work: Path,
    args: argparse.Namespace,
) -> dspy.Predict:
    judge = MeteredEngine(args.base_url, meter, "task")
    reflector = MeteredEngine(args.base_url, meter, "reflection")
    budget = {"max_metric_calls": args.metric_calls} if args.metric_calls else {"auto": "light"}
    optimiser = dspy.GEPA(
        metric=metric,
        reflection_lm=language_model(args.model, reflector, REFLECTION_MODEL),
        num_threads=THREADS,
        track_stats=True,
        log_dir=str(work / "gepa"),
        gepa_kwargs={"stop_callbacks": lambda _: bool(judge.failure or reflector.failure)},
        **budget,
    )
    train, validation = split(rows, task.label)
    with dspy.context(lm=language_model(args.model, judge, TASK_MODEL)):
        best = optimiser.compile(
            program, trainset=examples(task, train), valset=examples(task, validation)
        )
    # GEPA scores a failed call as 0 and carries on, so an outage would pass for a poor result.
    if failure := judge.failure or reflector.failure:
        raise SystemExit(
            f"the model failed while fitting: {failure}\n"
            f"hint: GEPA's saved state counts that as a wrong answer; delete {work} and run again"
        )
    return best


def predict(program: dspy.Predict, lm: dspy.LM, task: Task, row: Row) -> dict[str, Any]:
    line = {"id": row["id"], "run": 0}
    try:
        reply = program(lm=lm, **{name: row[name] for name in task.inputs})
    except AdapterParseError:
        return line | {"unparseable": True}
    return line | {"label": reply.label}


def run_arm(task: Task, arm: str, args: argparse.Namespace) -> None:
    folder = args.out / task.name
    summary_path = folder / f"{arm}.json"
    if summary_path.exists():
        print(f"{task.name} {arm}: already done", flush=True)
        return
    print(f"{task.name} {arm}: running", flush=True)
    fit_rows = first_rows(args.datasets / task.name / "labels.jsonl", args.fit_rows)
    test_rows = first_rows(args.datasets / task.name / "test.jsonl", args.test_rows)
    work = folder / f"{arm}.work"
    work.mkdir(parents=True, exist_ok=True)
    # A cache for each arm, so that none is spared a call that another paid for.
    dspy.configure_cache(disk_cache_dir=str(work / "cache"))

    program = one_line_program(task, fit_rows)
    fitting = Meter(work / "fit-calls.jsonl")
    search = {}
    if arm == "gepa":
        program = optimise(program, task, fit_rows, fitting, work, args)
        search = {
            "budget": args.metric_calls or "light",
            "metric_calls": program.detailed_results.total_metric_calls,
            "candidates": len(program.detailed_results.candidates),
            "best_candidate": program.detailed_results.best_idx,
        }

    testing = Meter(work / "test-calls.jsonl")
    lm = language_model(args.model, MeteredEngine(args.base_url, testing, "task"), TASK_MODEL)
    with ThreadPoolExecutor(THREADS) as pool:
        lines = list(pool.map(partial(predict, program, lm, task), test_rows))
    (folder / f"{arm}.predictions.jsonl").write_text("".join(f"{json.dumps(p)}\n" for p in lines))

    summary = {
        "set": task.name,
        "arm": arm,
        "metric": task.metric,
        "model": args.model,
        "settings": {"task": TASK_MODEL, "reflection": REFLECTION_MODEL, "threads": THREADS},
        "fit": {
            "rows": len(fit_rows),
            "task": fitting.totals("task"),
            "reflection": fitting.totals("reflection"),
            "seconds": fitting.seconds(),
            **search,
        },
        "test": {
            "rows": len(test_rows),
            "task": testing.totals("task"),
            "seconds": testing.seconds(),
        },
        "prompt": program.signature.instructions,
        "versions": {
            "python": platform.python_version(),
            "dspy": version("dspy"),
            "gepa": version("gepa"),
        },
    }
    # The summary marks the arm as finished, so it appears last and whole.
    draft = work / "summary.json"
    draft.write_text(json.dumps(summary, indent=2) + "\n")
    draft.replace(summary_path)
    print(f"{task.name} {arm}: done", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", type=Path, help="folder with one subfolder for each data set")
    parser.add_argument("base_url", help="such as http://127.0.0.1:8091/v1")
    parser.add_argument("out", type=Path, help="folder for the results")
    parser.add_argument("--model", default="SmolLM2-360M-Instruct")
    parser.add_argument("--fit-rows", type=int, default=100)
    parser.add_argument("--test-rows", type=int, default=200)
    parser.add_argument("--metric-calls", type=int, help='a trial budget, in place of auto="light"')
    args = parser.parse_args()

    # Without this, DSPy fetches a price list from the internet on its first call.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    dspy.configure(adapter=dspy.JSONAdapter())
    for task in TASKS:
        for arm in ARMS:
            run_arm(task, arm, args)


if __name__ == "__main__":
    main()
