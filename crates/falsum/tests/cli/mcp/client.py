"""Takes `falsum mcp` through some steps with the official client, and prints the answers as JSON.

Usage: client.py SESSION.json, where the file has `server` (a command line), `env`, `mode` and `steps`.
"""

import asyncio
import fcntl
import json
import sys
from pathlib import Path
from typing import Any

import jsonschema
from mcp import Client, MCPError, StdioServerParameters


async def call(client: Client, name: str, arguments: dict[str, Any]) -> Any:
    """Whatever the server accepts must also fit the schema that it gave."""
    result = await client.call_tool(name, arguments)
    if not result.is_error:
        schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        jsonschema.validate(arguments, schemas[name], jsonschema.Draft202012Validator)
    return result


async def ping_during(client: Client, ledger: str, name: str, arguments: dict[str, Any]) -> Any:
    """The call can't end while its ledger is locked, however fast the machine is."""
    with open(ledger, "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        waiting = asyncio.create_task(client.call_tool(name, arguments))
        for _ in range(5):
            await asyncio.sleep(0.02)
            await client.send_ping()
            await client.list_resource_templates()
        assert not waiting.done()
    return await waiting


async def take(client: Client, verb: str, *rest: Any) -> Any:
    own = {"call": call, "ping_during": ping_during}
    step: Any = own.get(verb) or getattr(Client, verb)
    try:
        return (await step(client, *rest)).model_dump(mode="json", by_alias=True)
    except MCPError as error:
        return {"protocolError": str(error)}


async def main() -> None:
    session = json.loads(Path(sys.argv[1]).read_text())
    program, *arguments = session["server"]
    server = StdioServerParameters(command=program, args=arguments, env=session["env"])
    async with Client(server, mode=session["mode"], read_timeout_seconds=120) as client:
        print(json.dumps([await take(client, *step) for step in session["steps"]]))


asyncio.run(main())
