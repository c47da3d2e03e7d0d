"""Writes assets/models.toml: what each model costs and accepts, and when it retires.

    pip install litellm genai-prices && python scripts/model_table.py

The facts come from litellm's table, and OpenRouter's names and prices from genai-prices. Both are
MIT-licensed. model_corrections.toml has the last word.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

from genai_prices.data import providers

Row = dict[str, Any]
Table = dict[str, Row]

HERE = Path(__file__).parent
# litellm's name for each service, and ours. src/providers/table.rs knows their hosts.
SERVICES = {
    "openai": "openai",
    "gemini": "gemini",
    "anthropic": "anthropic",
    "openrouter": "openrouter",
    "deepseek": "deepseek",
    "groq": "groq",
    "mistral": "mistral",
    "together_ai": "together",
    "xai": "xai",
}
PRICES = ("input_usd_per_million", "output_usd_per_million")
# Thinking uses up the token cap, so a model that cannot stop thinking needs a larger one.
CAP_FOR_LITTLE_THINKING = 1024
CAP_FOR_THINKING = 4096
# These are no plain text models, or are billed by more than their tokens.
SPECIAL = re.compile(r"^ft:|:batch$|audio|search|image|robotics|computer-use|-tts|lyria|decision")


def openai_settings(facts: Row) -> Row:
    row: Row = {"token_cap_name": "max_completion_tokens"}
    if not facts.get("supports_response_schema"):
        row["schema"] = False
    if not facts.get("supports_reasoning") or facts.get("default_reasoning_effort") == "none":
        return row
    if facts.get("supports_none_reasoning_effort"):
        return row | {"extra": {"reasoning_effort": "none"}}
    row |= {"temperature": False, "max_output_tokens": CAP_FOR_THINKING}
    if facts.get("supports_minimal_reasoning_effort"):
        return row | {"extra": {"reasoning_effort": "minimal"}}
    if facts.get("supports_none_reasoning_effort") is False:
        return row | {"extra": {"reasoning_effort": "low"}}
    return row


def gemini_settings(name: str, facts: Row) -> Row:
    minimal = facts.get("supports_minimal_reasoning_effort")
    thinking: Row
    if not facts.get("supports_reasoning"):
        return {}
    if name.startswith("gemini-2.5-flash"):
        cap, thinking = CAP_FOR_LITTLE_THINKING, {"thinkingBudget": 0}
    elif name.startswith("gemini-2.5"):
        cap, thinking = CAP_FOR_THINKING, {"thinkingBudget": 128}
    elif minimal is None:
        return {"max_output_tokens": CAP_FOR_THINKING}
    elif minimal:
        cap, thinking = CAP_FOR_LITTLE_THINKING, {"thinkingLevel": "MINIMAL"}
    else:
        cap, thinking = CAP_FOR_THINKING, {"thinkingLevel": "LOW"}
    return {"max_output_tokens": cap, "extra": {"generationConfig": {"thinkingConfig": thinking}}}


def anthropic_settings(facts: Row) -> Row:
    if facts.get("supports_between_tools_thinking"):
        thinking = {"thinking": {"type": "between_tools"}}
        return {"max_output_tokens": CAP_FOR_LITTLE_THINKING, "extra": thinking}
    if facts.get("thinking_always_on"):
        low = {"extra": {"output_config": {"effort": "low"}}}
        takes_low = facts.get("supports_low_reasoning_effort")
        return {"max_output_tokens": CAP_FOR_THINKING} | (low if takes_low else {})
    if facts.get("thinking_on_by_default"):
        return {"extra": {"thinking": {"type": "disabled"}}}
    return {}


def row_from(service: str, name: str, facts: Row) -> Row:
    row: Row = {
        PRICES[0]: round(facts["input_cost_per_token"] * 1e6, 6),
        PRICES[1]: round(facts["output_cost_per_token"] * 1e6, 6),
    }
    if facts.get("supports_sampling_params") is False:
        row["temperature"] = False
    if facts.get("supports_response_schema") is False:
        row["schema"] = False
    if service == "openai":
        row |= openai_settings(facts)
    elif service == "gemini":
        row |= gemini_settings(name, facts)
    elif service == "anthropic":
        row |= anthropic_settings(facts)
    elif facts.get("supports_reasoning"):
        row["max_output_tokens"] = CAP_FOR_THINKING
    if "deprecation_date" in facts:
        row["retires_on"] = facts["deprecation_date"]
        if "successor_model" in facts:
            row["successor"] = facts["successor_model"].removeprefix(f"{service}/")
    return row


def litellm_rows() -> Iterator[tuple[str, Row]]:
    # Importing litellm would fetch its table from the network; the packaged one has a version.
    file = distribution("litellm").locate_file(
        "litellm/model_prices_and_context_window_backup.json"
    )
    # A model that is listed twice keeps the row whose key names its service, which sorts last.
    rows = sorted(json.loads(file.read_text()).items(), key=lambda row: "/" in row[0])
    for key, facts in rows:
        theirs = facts.get("litellm_provider")
        name = key.removeprefix(f"{theirs}/")
        chat = "/v1/chat/completions"
        if (
            theirs in SERVICES
            and facts.get("mode") == "chat"
            and chat in facts.get("supported_endpoints", [chat])
            and "text" in facts.get("supported_output_modalities", ["text"])
            and not SPECIAL.search(name)
            # A price of 0 often stands for an unknown one, and would lift the cap.
            and facts.get("input_cost_per_token")
            and facts.get("output_cost_per_token")
        ):
            yield f"{SERVICES[theirs]}/{name}", row_from(SERVICES[theirs], name, facts)


def openrouter_rows() -> Iterator[tuple[str, Row]]:
    for model in next(provider for provider in providers if provider.id == "openrouter").models:
        price = model.get_prices(datetime.now(UTC))
        # Prompts are short, so the first tier of a tiered price applies.
        prices = [
            float(getattr(each, "base", each) or 0)
            for each in (getattr(price, name, None) for name in ("input_mtok", "output_mtok"))
        ]
        known = min(prices) > 0 or model.id.endswith(":free")
        if "/" in model.id and known and not SPECIAL.search(model.id):
            rounded = (round(each, 6) for each in prices)
            yield f"openrouter/{model.id}", dict(zip(PRICES, rounded, strict=True))


def as_its_maker_serves_it(key: str, row: Row, table: Table) -> Row:
    """Adds to an OpenRouter row what the row of the model's own vendor knows."""
    maker, _, name = key.removeprefix("openrouter/").partition("/")
    if maker == "anthropic":
        row, name = row | {"seed": False, "max_temperature": 1.0}, name.replace(".", "-")
    own = table.get(f"{ {'google': 'gemini', 'x-ai': 'xai'}.get(maker, maker) }/{name}")
    if own is None or maker not in ("openai", "anthropic", "google", "x-ai"):
        return row
    # OpenRouter passes the vendor's price on, so a lower one is out of date.
    row = row | {price: max(row[price], own[price]) for price in PRICES}
    row |= {field: own[field] for field in ("temperature", "schema", "retires_on") if field in own}
    if "extra" in own or "max_output_tokens" in own:
        row["max_output_tokens"] = CAP_FOR_THINKING
    extra = own.get("extra", {})
    level = extra.get("generationConfig", {}).get("thinkingConfig", {}).get("thinkingLevel", "")
    disabled = "none" if extra.get("thinking") == {"type": "disabled"} else ""
    if effort := extra.get("reasoning_effort") or level.lower() or disabled:
        row["extra"] = {"reasoning": {"effort": effort}}
    return row


def inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{name} = {inline(each)}" for name, each in value.items()) + " }"
    return json.dumps(value)


def main() -> None:
    table = dict(openrouter_rows()) | dict(litellm_rows())
    for key, correction in tomllib.loads((HERE / "model_corrections.toml").read_text()).items():
        if key not in table and not key.endswith("/*"):
            raise SystemExit(f"{key} has left the sources; remove its correction")
        dropped = correction.pop("drop", [])
        row = table.get(key, {}) | correction
        table[key] = {field: value for field, value in row.items() if field not in dropped}
    for key, row in table.items():
        if key.startswith("openrouter/") and not key.endswith("/*"):
            table[key] = as_its_maker_serves_it(key, row, table)
    header = (
        f"# Written by scripts/model_table.py on {datetime.now(UTC):%Y-%m-%d}, from litellm "
        f"{version('litellm')} and genai-prices {version('genai-prices')} (both MIT).\n"
        "# Do not edit it. Each model is one line, so that only the lines in use are parsed.\n"
    )
    lines = (f"{json.dumps(key)} = {inline(row)}\n" for key, row in sorted(table.items()))
    (HERE.parent / "assets/models.toml").write_text(header + "".join(lines))


if __name__ == "__main__":
    main()
