"""Evaluate rows with an exported scorer in the real MLflow, and save what MLflow recorded.

    python run_mlflow.py EXPORT_DIR ROWS.json RESULTS.json

exports_test.go runs this. MLflow writes to an SQLite file in the export's folder.
"""

import importlib
import json
import sys
import uuid
from pathlib import Path
from typing import Any


def main(export: Path, rows: Path, results: Path) -> None:
    sys.path.insert(0, str(export))
    mlflow: Any = importlib.import_module("mlflow")
    mlflow.set_tracking_uri(f"sqlite:///{export / 'mlflow.db'}")
    experiment = mlflow.set_experiment(uuid.uuid4().hex)
    scorer = importlib.import_module("judge_scorer").JudgefitScorer(keys={"input": "question"})
    data = []
    for row in json.loads(rows.read_text(encoding="utf-8")):
        inputs = {"question" if k == "input" else k: v for k, v in row.items() if k != "output"}
        data.append({"inputs": inputs, "outputs": row["output"]})
    mlflow.genai.evaluate(data=data, scorers=[scorer])

    recorded = {}
    for trace in mlflow.search_traces(locations=[experiment.experiment_id], return_type="list"):
        feedback = {a.name: a.feedback for a in trace.info.assessments}
        passes = feedback.pop("judgefit_passes")
        recorded[json.loads(trace.data.request)["id"]] = {
            "labels": {name: f.value for name, f in feedback.items() if not f.error},
            "pass": passes.value is True,
            "error": passes.error.error_message if passes.error else "",
        }
    results.write_text(json.dumps(recorded), encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
