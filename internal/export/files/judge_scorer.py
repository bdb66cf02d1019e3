"""An MLflow scorer, written by `judgefit export`. It sends the request that judge.json describes.

    mlflow.genai.evaluate(data=rows, scorers=[JudgefitScorer()])

The judge's `output` is a row's `outputs`. Its other variables are keys of the row's `inputs`;
where those go by other names, pass them as in JudgefitScorer(keys={"input": "question"}).
"""

# mypy: allow-subclassing-any, disable-error-code="import-not-found, import-untyped"

import json
import math
import os
import re
import time
from pathlib import Path
from typing import Any

import requests
from mlflow.entities import AssessmentError, AssessmentSource, Feedback
from mlflow.genai.scorers import Scorer

JUDGE = json.loads(Path(__file__).with_name("judge.json").read_text(encoding="utf-8"))
ENDPOINT = JUDGE["endpoint"]
ANTHROPIC_VERSION = "2026-10-21"
TRANSPORT_TRIES = 4
TIMEOUT_SECONDS = 600


class NoVerdictError(Exception):
    """The item got no verdict, which is never the same as a failing one."""


def user_message(values: dict[str, Any]) -> str:
    parts, empty = [], True
    for part in JUDGE["user"]:
        if "variable" not in part:
            parts.append(part["text"])
            continue
        text = values[part["variable"]]
        if text is None:
            text = ""
        elif not isinstance(text, str):
            text = json.dumps(text, ensure_ascii=False, separators=(",", ":"), default=str)
        empty = empty and not text.strip()
        if len(text) > (limit := part.get("max_chars", math.inf)):
            text = f"{text[:limit]}[… {len(text) - limit} more characters clipped]"
        parts.append(text)
    if empty:
        raise NoVerdictError("every variable is empty")
    return "".join(parts)


def system_message() -> str:
    """Return the rubric, with the schema in words for a server that cannot enforce one."""
    if not ENDPOINT.get("schema_in_words"):
        return str(JUDGE["system"])
    schema = json.dumps(JUDGE["schema"], ensure_ascii=False, separators=(",", ":"))
    asked = "Reply with one JSON object, and nothing else, that follows this JSON Schema:"
    return f"{JUDGE['system']}\n\n{asked}\n{schema}"


def converse_body(user: str) -> dict[str, Any]:
    inference = {"maxTokens": ENDPOINT["max_tokens"]}
    if JUDGE["temperature"] is not None:
        inference["temperature"] = JUDGE["temperature"]
    schema = {"name": JUDGE["schema_name"], "schema": json.dumps(JUDGE["schema"])}
    text_format = {"type": "json_schema", "structure": {"jsonSchema": schema}}
    return {
        "system": [{"text": system_message()}],
        "messages": [{"role": "user", "content": [{"text": user}]}],
        "inferenceConfig": inference,
        "outputConfig": {"textFormat": text_format},
    }


def request_body(user: str) -> dict[str, Any]:
    if ENDPOINT["api"] == "bedrock":
        return converse_body(user)
    body = {"model": ENDPOINT["model"]}
    if ENDPOINT["api"] == "anthropic-vertex":
        body = {"anthropic_version": ANTHROPIC_VERSION}
    if JUDGE["temperature"] is not None:
        body["temperature"] = JUDGE["temperature"]
    if ENDPOINT["api"].startswith("anthropic"):
        cached = {"type": "text", "text": system_message(), "cache_control": {"type": "ephemeral"}}
        body["system"], body["max_tokens"] = [cached], ENDPOINT["max_tokens"]
        body["messages"] = [{"role": "user", "content": [{"type": "text", "text": user}]}]
        body["output_config"] = {"format": {"type": "json_schema", "schema": JUDGE["schema"]}}
    else:
        system = {"role": "system", "content": system_message()}
        body["messages"] = [system, {"role": "user", "content": user}]
        strict = ENDPOINT["strict"]
        wrapped = {"name": JUDGE["schema_name"], "strict": strict, "schema": JUDGE["schema"]}
        body["response_format"] = {"type": "json_schema", "json_schema": wrapped}
    return body


def authorize(request: requests.PreparedRequest) -> requests.PreparedRequest:
    """Set the headers. With no `auth` of its own, requests would look in ~/.netrc."""
    if key := os.environ.get(ENDPOINT["key_variable"], "").strip():
        request.headers["Authorization"] = f"Bearer {key}"
    if ENDPOINT["api"] == "anthropic":
        request.headers["Anthropic-Version"] = ANTHROPIC_VERSION
    return request


def post(body: dict[str, Any]) -> Any:
    """Errors give the status alone, since a response or a header error may quote the key."""
    if ENDPOINT.get("schema_in_words"):
        formats = ("response_format", "output_config", "outputConfig")
        body = {key: value for key, value in body.items() if key not in formats}
    url, outcome, pause = ENDPOINT["url"], "", 0
    for tries in range(TRANSPORT_TRIES):
        time.sleep(pause)
        pause = 2**tries
        try:
            response = requests.post(
                url, json=body, auth=authorize, timeout=TIMEOUT_SECONDS, allow_redirects=False
            )
            if response.status_code == 200:
                return response.json()
        except (requests.RequestException, ValueError):
            outcome = "could not be reached"
            continue
        outcome = f"answered HTTP {response.status_code}"
        if response.status_code in (401, 403):
            outcome += f"; check {ENDPOINT['key_variable']}"
        if response.status_code < 500 and response.status_code not in (408, 429):
            break
        if (asked := response.headers.get("Retry-After", "")).isdecimal():
            pause = min(int(asked), 60)
    raise NoVerdictError(f"{url} {outcome}")


def reply_text(response: Any) -> str:
    """A refusal or a reply that was cut off has no text worth reading."""
    if ENDPOINT["api"] == "bedrock":
        if response["stopReason"] not in ("end_turn", "stop_sequence"):
            return ""
        return "".join(block.get("text", "") for block in response["output"]["message"]["content"])
    if ENDPOINT["api"].startswith("anthropic"):
        if response["stop_reason"] not in ("end_turn", "stop_sequence"):
            return ""
        return "".join(block["text"] for block in response["content"] if block["type"] == "text")
    choice = response["choices"][0]
    spoilt = choice.get("finish_reason") in ("length", "content_filter", "error")
    message = choice["message"]
    if spoilt or message.get("refusal"):
        return ""
    text = message.get("content")
    if isinstance(text, list):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    return text or message.get("reasoning_content") or message.get("reasoning") or ""


def is_answer(label: dict[str, Any], value: Any) -> bool:
    if label["type"] == "boolean":
        return isinstance(value, bool)
    if label["type"] == "categorical":
        return value in label["options"]
    if label["type"] == "multi_select":
        return isinstance(value, list) and all(v in label["options"] for v in value)
    is_number = type(value) in (int, float) and math.isfinite(value)
    return is_number and within(label.get("scale", {}), value)


def within(bounds: dict[str, Any], value: float) -> bool:
    return bool(bounds.get("min", -math.inf) <= value <= bounds.get("max", math.inf))


def passes(side: dict[str, Any], value: Any) -> bool:
    if "values" not in side:
        return within(side, value)
    return all(v in side["values"] for v in (value if isinstance(value, list) else [value]))


def verdict(values: dict[str, Any]) -> Any:
    body = request_body(user_message(values))
    for _ in range(2):
        response = post(body)
        try:
            text = reply_text(response).strip()
            reply = json.loads(re.sub(r"(?s)^```(?:json)?(.*)```$", r"\1", text))
            if all(is_answer(label, reply[label["key"]]) for label in JUDGE["labels"]):
                return reply
        except (ValueError, LookupError, TypeError):
            continue
    raise NoVerdictError("the reply was refused, cut off or unreadable, twice")


class JudgefitScorer(Scorer):
    """Gives a feedback for each label and, with a passing side, one named judgefit_passes."""

    name: str = "judgefit"
    keys: dict[str, str] | None = None

    def __call__(self, *, inputs: Any = None, outputs: Any = None, **_: Any) -> list[Feedback]:
        source = AssessmentSource(source_type="LLM_JUDGE", source_id=JUDGE["model"])
        # MLflow allows no dot in a feedback's name.
        labels = {label["name"].replace(".", "_"): label for label in JUDGE["labels"]}
        sided = [label for label in JUDGE["labels"] if label["passing"]]
        overall = [f"{self.name}_passes"] if sided else []
        try:
            reply = verdict(self._values(inputs, outputs))
        except NoVerdictError as cause:
            error = AssessmentError(error_code="NO_VERDICT", error_message=str(cause))
            return [Feedback(name=name, error=error, source=source) for name in [*labels, *overall]]
        values = {name: reply[label["key"]] for name, label in labels.items()}
        for name in overall:
            values[name] = all(passes(label["passing"], reply[label["key"]]) for label in sided)
        why = str(reply.get(JUDGE["reason_key"], ""))
        stated = re.search(r"confidence:\s*(\d+)\W*$", why, re.IGNORECASE)
        confidence = reply.get("confidence", stated and stated[1])
        metadata = None if confidence is None else {"confidence": str(confidence)}
        return [
            Feedback(name=name, value=value, rationale=why, metadata=metadata, source=source)
            for name, value in values.items()
        ]

    def _values(self, inputs: Any, outputs: Any) -> dict[str, Any]:
        keys, values = self.keys or {}, {}
        for name in (variable["name"] for variable in JUDGE["variables"]):
            key = keys.get(name, name)
            if name == "output" and name not in keys:
                if outputs is None:
                    raise NoVerdictError("the row has no outputs")
                values[name] = outputs
            elif isinstance(inputs, dict) and key in inputs:
                values[name] = inputs[key]
            else:
                raise NoVerdictError(f"the row's inputs have no key {key!r}")
        return values
