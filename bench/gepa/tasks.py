"""A data set's items, and how GEPA is scored on each."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Row = dict[str, Any]


def spell(label: Any) -> str:
    """Write a label as it stands in the model's JSON reply."""
    return label if isinstance(label, str) else json.dumps(label)


def is_number(label: Any) -> bool:
    return type(label) in (int, float)


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@dataclass(frozen=True)
class Task:
    question: str
    inputs: list[str]
    label: str
    rows: list[Row]

    def truths(self) -> list[Any]:
        return [row[self.label] for row in self.rows]

    def answer_type(self) -> tuple[Any, str]:
        """Return the type of the answer, and a sentence that asks for it."""
        truths = self.truths()
        if is_number(truths[0]):
            return float, "Answer with a number."
        if isinstance(truths[0], list):
            options: Any = Literal[tuple(sorted({option for row in truths for option in row}))]
            return list[options], f"List all that apply of: {', '.join(options.__args__)}."
        classes = tuple(sorted(set(truths)))
        kind = bool if isinstance(classes[0], bool) else Literal[classes]
        return kind, f"Answer with one of: {', '.join(map(spell, classes))}."

    def loss(self, truth: Any, answer: Any) -> float:
        """Return what an answer takes off GEPA's perfect score of 1.

        GEPA maximises a mean of per-row scores. For classes, a wrong row costs more the rarer
        its class, which makes that mean balanced accuracy. Macro-F1 has no per-row form, and
        this is the nearest one.
        """
        truths = self.truths()
        if is_number(truth):
            return float(abs(truth - answer) / (max(truths) - min(truths)))
        if isinstance(truth, list):
            either = set(truth) | set(answer)
            return len(set(truth) ^ set(answer)) / len(either) if either else 0.0
        counts = Counter(truths)
        return 0.0 if truth == answer else len(truths) / (len(counts) * counts[truth])

    def split(self) -> tuple[list[Row], list[Row]]:
        """Return train and validation rows, two to one within each class.

        DSPy advises a large train set and a validation set of at most 35 rows.
        """
        ordered = sorted(self.rows, key=lambda row: row[self.label])
        return [row for i, row in enumerate(ordered) if i % 3 != 2], ordered[2::3]

    def fields(self, row: Row) -> dict[str, str]:
        return {name: spell(row.get(name, "")) for name in self.inputs}
