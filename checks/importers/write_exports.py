"""Write export files with the real MLflow, Phoenix and OpenTelemetry libraries.

    pip install -r checks/importers/requirements.txt
    python checks/importers/write_exports.py internal/source/testdata/clients
    go test ./internal/source -run Clients

The rows and their labels are made up. MLflow writes to a temporary SQLite file, and
Phoenix to a server that this script starts and stops. Their telemetry is switched off.
"""

import contextlib
import importlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple


class Row(NamedTuple):
    question: str
    passage: str
    answer: str
    helpful: bool | None
    reason: str | None


ROWS = [
    Row("Capital of Peru?", "Lima is the capital of Peru.", "Cusco", False, "Wrong city"),
    Row("Wann öffnet das Café?", "Geöffnet ab 8 Uhr.", "Um 8 Uhr", True, None),
    Row("退款要多久?", "退款需要三天。", "三天", True, "Matches the passage"),
    Row("Is parking free?", "Parking costs 4 euros.", "No", None, None),
]

QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ASYNC_TRACE_LOGGING": "false",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "PHOENIX_TELEMETRY_ENABLED": "false",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
}


def load(name: str) -> Any:
    """Import late: these libraries read the environment as they load."""
    return importlib.import_module(name)


def write_mlflow(out: Path, scratch: Path) -> None:
    mlflow, entities = load("mlflow"), load("mlflow.entities")
    mlflow.set_tracking_uri(f"sqlite:///{scratch}/mlflow.db")
    mlflow.set_experiment(experiment_id=mlflow.create_experiment("bot", scratch.as_uri()))
    person = entities.AssessmentSource(source_type="HUMAN", source_id="rater-1")
    model = entities.AssessmentSource(source_type="LLM_JUDGE", source_id="a-model")
    for row in ROWS:
        with mlflow.start_span("answer", span_type="CHAIN") as root:
            root.set_inputs({"question": row.question})
            with mlflow.start_span("search", span_type="RETRIEVER") as child:
                child.set_inputs(row.question)
                child.set_outputs([{"page_content": row.passage}])
            root.set_outputs(row.answer)
        on = {"trace_id": root.trace_id}
        guess = mlflow.log_feedback(**on, name="helpful", value=True, source=model)
        if row.helpful is False:
            mlflow.override_feedback(
                **on,
                assessment_id=guess.assessment_id,
                value=False,
                rationale=row.reason,
                source=person,
            )
            mlflow.log_expectation(**on, name="expected_response", value="Lima", source=person)
        elif row.helpful:
            mlflow.log_feedback(
                **on, name="helpful", value=True, rationale=row.reason, source=person
            )

    traces = mlflow.search_traces(return_type="list", order_by=["timestamp_ms ASC"])
    frame = mlflow.search_traces(order_by=["timestamp_ms ASC"])
    # MLflow records who ran what from where, which has no place in a repository.
    private = {
        value
        for trace in traces
        for key, value in (trace.info.trace_metadata | trace.info.tags).items()
        if key.startswith(("mlflow.source.", "mlflow.user", "mlflow.artifactLocation")) and value
    }
    texts = {
        "mlflow.jsonl": "".join(trace.to_json() + "\n" for trace in traces),
        "mlflow-frame.csv": frame.to_csv(index=False),
    }
    for name, text in texts.items():
        for value in sorted(private, key=len, reverse=True):
            for quote in "\"'":
                text = text.replace(quote + value + quote, quote + "removed" + quote)
        (out / name).write_text(text, encoding="utf-8")


def record_spans() -> list[Any]:
    """Trace the rows with the OpenTelemetry SDK, under the OpenInference conventions."""
    sdk = load("opentelemetry.sdk.trace")
    memory = load("opentelemetry.sdk.trace.export.in_memory_span_exporter").InMemorySpanExporter()
    provider = sdk.TracerProvider(
        resource=load("opentelemetry.sdk.resources").Resource({"service.name": "bot"})
    )
    provider.add_span_processor(load("opentelemetry.sdk.trace.export").SimpleSpanProcessor(memory))
    tracer = provider.get_tracer("bot")
    for row in ROWS:
        chain = {
            "openinference.span.kind": "CHAIN",
            "input.value": row.question,
            "output.value": row.answer,
        }
        search = {
            "openinference.span.kind": "RETRIEVER",
            "input.value": row.question,
            "retrieval.documents.0.document.content": row.passage,
        }
        with tracer.start_as_current_span("answer", attributes=chain):
            tracer.start_span("search", attributes=search).end()
    return list(memory.get_finished_spans())


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def phoenix_server(scratch: Path) -> Iterator[str]:
    port = free_port()
    settings = {
        "PHOENIX_HOST": "127.0.0.1",
        "PHOENIX_PORT": str(port),
        "PHOENIX_GRPC_PORT": str(free_port()),
        "PHOENIX_WORKING_DIR": str(scratch),
    }
    command = [sys.executable, "-m", "phoenix.server.main", "serve"]
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def write_phoenix(out: Path, url: str, spans: list[Any]) -> None:
    exporter = load("opentelemetry.exporter.otlp.proto.http.trace_exporter")
    exporter.OTLPSpanExporter(endpoint=f"{url}/v1/traces").export(spans)
    client = load("phoenix.client").Client(base_url=url).spans
    project = {"project_identifier": "default"}
    for _ in range(60):  # the server stores spans in the background
        if len(stored := client.get_spans(**project)) == len(spans):
            break
        time.sleep(0.5)

    roots = [f"{span.context.span_id:016x}" for span in spans if span.parent is None]
    for row, root in zip(ROWS, roots, strict=True):
        on = {"span_id": root, "annotation_name": "helpful", "sync": True}
        client.add_span_annotation(**on, annotator_kind="LLM", label="yes", identifier="a-model")
        if row.helpful is not None:
            client.add_span_annotation(
                **on,
                annotator_kind="HUMAN",
                label="yes" if row.helpful else "no",
                score=int(row.helpful),
                explanation=row.reason,
            )

    annotations = client.get_span_annotations(span_ids=roots, **project)
    (out / "phoenix-annotations.json").write_text(json.dumps(annotations) + "\n")
    (out / "phoenix-spans.json").write_text(json.dumps(stored) + "\n")
    ratings = client.get_span_annotations_dataframe(span_ids=roots, **project)
    ratings.to_csv(out / "phoenix-annotations.csv")
    frame = client.get_spans_dataframe(**project)
    frame.to_csv(out / "phoenix-spans.csv")
    frame.to_json(out / "phoenix-spans.jsonl", orient="records", lines=True, date_format="iso")


def write_otlp(out: Path, spans: list[Any]) -> None:
    request = load("opentelemetry.exporter.otlp.proto.common.trace_encoder").encode_spans(spans)
    text = load("google.protobuf.json_format").MessageToJson(request, indent=None)
    (out / "otlp.json").write_text(text + "\n")


def main() -> None:
    out = Path(sys.argv[1]).resolve()
    out.mkdir(parents=True, exist_ok=True)
    os.environ.update(QUIET)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        spans = record_spans()
        write_otlp(out, spans)
        write_mlflow(out, Path(folder))
        with phoenix_server(Path(folder)) as url:
            write_phoenix(out, url, spans)


if __name__ == "__main__":
    main()
