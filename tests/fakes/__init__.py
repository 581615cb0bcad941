"""Loopback stand-ins for the back ends, and other things that tests are given."""

from tests.fakes.gemini import FakeGemini
from tests.fakes.ollama import FakeModel, FakeOllama

__all__ = ["FakeGemini", "FakeModel", "FakeOllama"]
