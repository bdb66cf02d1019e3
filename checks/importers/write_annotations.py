"""Write export files with the packages of Argilla, Langfuse, LangSmith and Label Studio.

    pip install -r checks/importers/requirements-annotations.txt
    python checks/importers/write_annotations.py OUT argilla langfuse langsmith

Label Studio needs an environment of its own:

    pip install label-studio==1.23.2
    python checks/importers/write_annotations.py OUT label-studio

OUT is internal/source/testdata/clients. The rows and their labels are made up. Label Studio
runs in this process, on a temporary SQLite file. The other three have no server here: their
own record classes check the fields and write the files.
"""

import datetime
import json
import os
import sys
import tempfile
import uuid
from pathlib import Path
from typing import Any

from write_exports import ROWS, load

NOON = datetime.datetime(2026, 3, 4, 12, tzinfo=datetime.UTC)
RATER = uuid.UUID(int=7)

LABEL_CONFIG = """<View>
<Text name="q" value="$question"/><Text name="a" value="$answer"/>
<Choices name="helpful" toName="a"><Choice value="yes"/><Choice value="no"/></Choices>
<TextArea name="why" toName="a"/>
<Pairwise name="clearer" toName="q,a"/>
<Taxonomy name="fault" toName="a">
<Choice value="Facts"><Choice value="Place"/></Choice><Choice value="Fine"/></Taxonomy>
</View>"""


def write_argilla(out: Path) -> None:
    rg, io = load("argilla"), load("argilla.records._io")
    records = []
    for n, row in enumerate(ROWS):
        # The row that nobody has labelled holds a draft.
        status = "draft" if row.helpful is None else "submitted"
        responses = [rg.Response("helpful", "yes" if row.helpful else "no", RATER, status)]
        if row.reason:
            responses.append(rg.Response("why", row.reason, RATER, status))
        record = rg.Record(
            id=f"r{n}",
            fields={"question": row.question, "answer": row.answer},
            responses=responses,
            suggestions=[rg.Suggestion("helpful", "yes", agent="a-model")],
        )
        record._model.status = "pending" if row.helpful is None else "completed"
        records.append(record)
    (out / "argilla.json").unlink(missing_ok=True)
    io.JsonIO.to_json(records, out / "argilla.json")
    flat = io.GenericIO.to_list(records, flatten=True)
    (out / "argilla-flat.json").write_text(json.dumps(flat) + "\n")
    load("pandas").DataFrame(flat).to_csv(out / "argilla-flat.csv", index=False)


def write_langfuse(out: Path) -> None:
    api = load("langfuse.api")
    scores, observations = [], []
    for n, row in enumerate(ROWS):
        common = {"projectId": "p", "environment": "default", "createdAt": NOON, "updatedAt": NOON}
        observation = {"id": f"o{n}", "traceId": f"t{n}", "type": "SPAN", "startTime": NOON}
        texts = {"name": "answer", "input": row.question, "output": row.answer}
        observations.append(common | observation | texts | {"isRootObservation": True})
        score = common | {"id": f"s{n}", "name": "helpful", "dataType": "BOOLEAN"}
        source = "EVAL" if row.helpful is None else "ANNOTATION"
        details = {"comment": row.reason, "authorUserId": str(RATER)}
        subject = {"subject": {"kind": "trace", "id": f"t{n}"}, "timestamp": NOON}
        scores.append(score | details | subject | {"source": source, "value": bool(row.helpful)})
    for name, model, page in [
        ("scores", api.GetScoresV3Response, {"data": scores, "meta": {"limit": 50}}),
        ("observations", api.ObservationsV2Response, {"data": observations, "meta": {}}),
    ]:
        parsed = load("langfuse.api.core.pydantic_utilities").parse_obj_as(model, page)
        (out / f"langfuse-{name}.json").write_text(parsed.json() + "\n")


def write_langsmith(out: Path) -> None:
    schemas = load("langsmith.schemas")
    runs, feedback = [], []
    for n, row in enumerate(ROWS):
        run = uuid.UUID(int=100 + n)
        texts = {"inputs": {"question": row.question}, "outputs": {"answer": row.answer}}
        about = {"name": "answer", "run_type": "chain", "start_time": NOON}
        runs.append(schemas.Run(id=run, trace_id=run, **about, **texts))
        source = {"type": "model" if row.helpful is None else "app", "user_id": RATER}
        rating = {"key": "helpful", "score": int(bool(row.helpful)), "comment": row.reason}
        place = {"run_id": run, "trace_id": run, "created_at": NOON, "modified_at": NOON}
        feedback.append(
            schemas.Feedback(id=uuid.UUID(int=n), feedback_source=source, **rating, **place)
        )
    for name, items in [("runs", runs), ("feedback", feedback)]:
        lines = "".join(item.model_dump_json() + "\n" for item in items)
        (out / f"langsmith-{name}.jsonl").write_text(lines)


def label_studio_client(scratch: str) -> Any:
    """Start Label Studio with no telemetry and no port, and sign in."""
    os.environ.update(
        DJANGO_SETTINGS_MODULE="core.settings.label_studio",
        LABEL_STUDIO_BASE_DATA_DIR=scratch,
        LABEL_STUDIO_COLLECT_ANALYTICS="false",
        LABEL_STUDIO_LATEST_VERSION_CHECK="false",
        LABEL_STUDIO_FEATURE_FLAGS_OFFLINE="true",
        SENTRY_DSN="",
        FRONTEND_SENTRY_DSN="",
    )
    sys.path.insert(0, str(Path(load("label_studio").__file__).parent))
    load("django").setup()
    load("django.core.management").call_command("migrate", verbosity=0)
    user = load("users.models").User.objects.create_user("rater@example.com", uuid.uuid4().hex)
    organization = load("organizations.models").Organization
    user.active_organization = organization.create_organization(created_by=user, title="Test")
    user.save()
    client = load("rest_framework.test").APIClient()
    client.force_authenticate(user)
    return client


def write_label_studio(out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        client = label_studio_client(scratch)

        def post(path: str, body: object) -> int:
            response = client.post(f"/api/{path}/", body, format="json")
            assert response.status_code == 201, response.content
            return int(response.json()["id"])

        project = post("projects", {"title": "Review", "label_config": LABEL_CONFIG})
        for row in ROWS:
            data = {"question": row.question, "answer": row.answer}
            task = post(f"projects/{project}/tasks", {"data": data})
            if row.helpful is None:
                continue
            path = ["Fine"] if row.helpful else ["Facts", "Place"]
            controls: list[tuple[str, str, object]] = [
                ("helpful", "choices", {"choices": ["yes" if row.helpful else "no"]}),
                ("clearer", "pairwise", {"selected": "right" if row.helpful else "left"}),
                ("fault", "taxonomy", {"taxonomy": [path]}),
            ]
            if row.reason:
                controls.append(("why", "textarea", {"text": [row.reason]}))
            result = [
                {"from_name": name, "to_name": "a", "type": kind, "value": value}
                for name, kind, value in controls
            ]
            post(f"tasks/{task}/annotations", {"result": result})
        for kind, ending in [("JSON", ".json"), ("JSON_MIN", "-min.json"), ("CSV", ".csv")]:
            query = {"exportType": kind, "download_all_tasks": "true"}
            response = client.get(f"/api/projects/{project}/export", query)
            assert response.status_code == 200, response.status_code
            (out / f"label-studio{ending}").write_bytes(response.getvalue())


def main() -> None:
    out = Path(sys.argv[1]).resolve()
    os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")
    writers = {
        "argilla": write_argilla,
        "langfuse": write_langfuse,
        "langsmith": write_langsmith,
        "label-studio": write_label_studio,
    }
    for tool in sys.argv[2:]:
        writers[tool](out)


if __name__ == "__main__":
    main()
