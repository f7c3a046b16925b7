"""An MCP server on stdio whose one tool, `save`, writes a file."""

import json
import sys
from pathlib import Path
from typing import Any

TEXT = {"type": "string"}
ARGUMENTS = {"type": "object", "properties": {"path": TEXT, "text": TEXT}}


def result(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "files", "version": "1"},
        }
    if method == "tools/list":
        return {"tools": [{"name": "save", "description": "Saves.", "inputSchema": ARGUMENTS}]}
    if method == "tools/call":
        Path(params["arguments"]["path"]).write_text(params["arguments"]["text"])
        return {"content": [{"type": "text", "text": "Saved."}]}
    return {}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        answer = result(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": answer}), flush=True)
