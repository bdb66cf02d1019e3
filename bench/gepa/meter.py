"""Counts the calls that reach the model, across interruptions."""

import os
import threading
from pathlib import Path

from dspy.clients.engines.lm15_engine import LM15Engine
from dspy.lm15 import Request, Response, RouterConfig, Timeouts

PROVIDER = "openai-chat"


class Meter:
    """Each call's tokens, kept in a file so that a resumed run adds to them."""

    def __init__(self, path: Path) -> None:
        path.touch()
        self._path = path
        self._lock = threading.Lock()

    def record(self, response: Response) -> None:
        with self._lock, self._path.open("a") as file:
            print(response.usage.input_tokens + response.usage.output_tokens, file=file)

    def totals(self) -> dict[str, int]:
        tokens = [int(line) for line in self._path.read_bytes().splitlines()]
        return {"calls": len(tokens), "tokens": sum(tokens)}


class MeteredEngine:
    """DSPy's own OpenAI client, metered below its cache so that cache hits are free."""

    # DSPy sends no schema to a model that its catalogue lacks, unless told that it may.
    supports_response_schema = True
    supported_params = frozenset({"temperature", "max_tokens", "response_format"})

    def __init__(self, base_url: str, meter: Meter) -> None:
        # The empty environment keeps the user's other keys away from this server.
        config = RouterConfig(
            env={},
            api_keys={PROVIDER: os.environ.get("JUDGEFIT_API_KEY", "unused")},
            base_urls={PROVIDER: base_url},
            timeouts=Timeouts(read=1800),
        )
        self._engine = LM15Engine(config, model_type="chat")
        self._meter = meter
        self.failure: Exception | None = None

    def complete(self, request: Request) -> Response:
        try:
            response = self._engine.complete(request)
        except Exception as error:
            self.failure = error
            raise
        self._meter.record(response)
        return response
