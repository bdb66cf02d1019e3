"""Counts the calls that reach the model, across interruptions."""

import json
import threading
import time
from pathlib import Path
from typing import Any

from dspy.clients.engines.lm15_engine import LM15Engine
from dspy.lm15 import Request, Response, RouterConfig, Timeouts

PROVIDER = "openai-chat"


class Meter:
    """The calls and time of one phase, kept in a file so that a resumed run adds to them."""

    def __init__(self, path: Path) -> None:
        path.touch()
        self._path = path
        self._lock = threading.Lock()
        self._start = time.monotonic() - self.seconds()

    def record(self, role: str, response: Response) -> None:
        with self._lock, self._path.open("a") as file:
            call = {
                "role": role,
                "input_tokens": response.usage.input_tokens,
                "output_tokens": response.usage.output_tokens,
                "cut_off": response.finish_reason == "length",
                "seconds": time.monotonic() - self._start,
            }
            print(json.dumps(call), file=file)

    def seconds(self) -> float:
        """Running time up to the last reply."""
        return max((float(call["seconds"]) for call in self._calls()), default=0.0)

    def totals(self, role: str) -> dict[str, int]:
        calls = [call for call in self._calls() if call["role"] == role]
        keys = ("input_tokens", "output_tokens", "cut_off")
        return {"calls": len(calls)} | {key: sum(call[key] for call in calls) for key in keys}

    def _calls(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self._path.read_bytes().splitlines()]


class MeteredEngine:
    """DSPy's own OpenAI client, metered below its cache so that cache hits are free."""

    # DSPy sends no schema to a model that its catalogue lacks, unless told that it may.
    supports_response_schema = True
    supported_params = frozenset({"temperature", "max_tokens", "response_format"})

    def __init__(self, base_url: str, meter: Meter, role: str) -> None:
        # The empty environment keeps the user's real keys away from this server.
        config = RouterConfig(
            env={},
            api_keys={PROVIDER: "unused"},
            base_urls={PROVIDER: base_url},
            timeouts=Timeouts(read=1800),
        )
        self._engine = LM15Engine(config, model_type="chat")
        self._meter = meter
        self._role = role
        self.failure: Exception | None = None

    def complete(self, request: Request) -> Response:
        try:
            response = self._engine.complete(request)
        except Exception as error:
            self.failure = error
            raise
        self._meter.record(self._role, response)
        return response
