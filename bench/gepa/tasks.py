"""The data sets that the peers are measured on, and how their rows are divided."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]


@dataclass(frozen=True)
class Task:
    name: str
    question: str
    inputs: tuple[str, ...]
    label: str
    metric: str


TASKS = (
    Task(
        name="card-intents",
        question="Which of ten card problems does the customer describe?",
        inputs=("input",),
        label="intent",
        metric="macro_f1",
    ),
    Task(
        name="trivia-correctness",
        question="Does the answer correctly answer the question, given the reference?",
        inputs=("input", "output", "reference"),
        label="correct",
        metric="balanced_accuracy",
    ),
)


def first_rows(path: Path, count: int) -> list[Row]:
    lines = path.read_bytes().splitlines()
    if len(lines) < count:
        raise SystemExit(f"{path} has {len(lines)} rows; {count} are needed")
    return [json.loads(line) for line in lines[:count]]


def spell(label: str | bool) -> str:
    """Write a class as it stands in the model's JSON reply."""
    return label if isinstance(label, str) else json.dumps(label)


def split(rows: list[Row], label: str) -> tuple[list[Row], list[Row]]:
    """Return train and validation rows, two to one within each class.

    DSPy advises a large train set and a validation set of at most 35 rows.
    """
    ordered = sorted(rows, key=lambda row: spell(row[label]))
    return [row for i, row in enumerate(ordered) if i % 3 != 2], ordered[2::3]


def class_weights(rows: list[Row], label: str) -> dict[str | bool, float]:
    """Weigh rows so that every class counts the same and the mean weight is 1.

    GEPA maximises a mean of per-row scores. With these weights that mean is
    balanced accuracy exactly. Macro-F1 has no per-row form; the same weights
    are the nearest one, as they count classes equally but leave out precision.
    """
    counts = Counter(row[label] for row in rows)
    return {value: len(rows) / (len(counts) * n) for value, n in counts.items()}
