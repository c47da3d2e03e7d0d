"""Calls every tool through the official MCP client, which checks answers against their schemas.

`tests/clients/run` starts it.
"""

import asyncio
import json
import os
import subprocess
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

COPYCAST = os.environ["COPYCAST"]
DRAFTS = ["Sow now", "3 seeds to sow now"]


async def use_every_tool(client: Client) -> None:
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert client.instructions
    for tool in tools.values():
        assert tool.description and tool.output_schema and tool.annotations, tool.name
        assert tool.annotations.destructive_hint is False, tool.name
    called = set()

    async def call(name: str, **arguments: Any) -> Any:
        called.add(name)
        result = await client.call_tool(name, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    ranker = (await call("list_rankers"))["data"][0]
    assert (ranker["name"], ranker["status"]) == ("garden", "succeeded")
    audiences = [dataset["id"] for dataset in (await call("list_datasets"))["data"]]
    assert ranker["dataset_id"] in audiences
    assert (await call("dataset_patterns", dataset_id=ranker["dataset_id"]))["patterns"]

    counted = {"text": "Seeds", "impressions": 900, "clicks": 21}
    assert len((await call("rank", variants=[*DRAFTS, counted], explain=True))["variants"]) == 3
    ranking = await call("rank", variants=DRAFTS, ranker="garden")
    assert ranking["predictor"]["ranker_id"] == ranker["id"]

    test = await call("create_experiment", ranking_id=ranking["id"])
    assert [variant["text"] for variant in test["variants"]] == DRAFTS
    assert await call("get_experiment", id=test["id"]) == test
    assert (await call("list_experiments", finished=False))["data"][0] == test
    assert called == tools.keys()

    refused = await client.call_tool("rank", {"variants": DRAFTS, "ranker": "orchard"})
    assert refused.is_error and isinstance(refused.content[0], TextContent)
    assert json.loads(refused.content[0].text)["field"] == "ranker"


async def main() -> None:
    train = [COPYCAST, "train", "examples/made-up-history.csv", "--name", "garden"]
    subprocess.run(train, check=True, stdout=subprocess.DEVNULL)
    command = StdioServerParameters(command=COPYCAST, args=["mcp"], env=dict(os.environ))
    url = os.environ["COPYCAST_URL"] + "/mcp"
    headers = {"Authorization": "Bearer " + os.environ["COPYCAST_API_KEY"]}
    # "legacy" starts with the handshake, which the protocol's newest version does without.
    for mode in ("auto", "legacy"):
        async with Client(command, mode=mode) as client:
            await use_every_tool(client)
        async with (
            httpx2.AsyncClient(headers=headers, timeout=300) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            await use_every_tool(client)
    print("The MCP client works.")


if __name__ == "__main__":
    asyncio.run(main())
