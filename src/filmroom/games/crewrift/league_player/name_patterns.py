"""Patterns that tell from a setting's name whether it is a secret, a probability, and so on."""

import re


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Z0-9])({'|'.join(words.split())})(?![A-Z0-9])", re.I)


SECRET = _any_word(
    "(API)?KEYS? TOKEN SECRETS? PASSWORD PASSWD PASS$ CREDENTIALS? AUTH PAT$ DSN HONOR.SEED"
)
MODEL_CALLS = _any_word(
    "LLMS? GPT BEDROCK AWS ANTHROPIC CLAUDE OPENAI OPENROUTER GEMINI OLLAMA COMMANDER PROMPTS?"
)
NEGATED = _any_word("NO DISABLED? OFF SKIP")
_PLUMBING = _any_word(
    """MODEL TOKENS API SEED HONOR TRAC(E|ES|ING) DEBUG VERBOSE LOGGING LOG.?(LEVEL|FILE|DIR|EVERY)
    LOGS?$ METRICS TELEMETRY CAPTURE ARTIFACTS? PROFILE URL URI HOST PORT WS (WEB)?SOCKET
    (RE)?CONNECT(S|ION)? RETRY RETRIES PING TIMEOUT(?!.TICKS) COWORLD COGAMES? SDK
    PYTHON[A-Z]* HOME TMPDIR ^PATH$"""
)
PROBABILITY = _any_word("P PROB PROBABILITY CHANCE FRACTION SHARE RATE CONFIDENCE TRUST")
WEIGHT = _any_word("W WEIGHT BONUS PENALTY")
TICKS = _any_word("TICKS?")


def is_about_play(name: str) -> bool:
    """Whether a name or a path is about anything but model calls, traces, keys and connections."""
    return not any(topic.search(name) for topic in (SECRET, MODEL_CALLS, _PLUMBING))


def is_secret(name: str, value: str) -> bool:
    looks_like_one = re.search(r"://[^/\s]*@|[?&](token|key)=|^(sk-|ghp_|hf_|AKIA)", value)
    return bool(SECRET.search(name) or looks_like_one)
