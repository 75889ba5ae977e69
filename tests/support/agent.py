"""A stand-in for an agent's command line. It answers with what it was given."""

import json
import os
import sys

seen = {
    "input": sys.stdin.buffer.read().decode(),
    "arguments": sys.argv[1:],
    "cwd": os.getcwd(),
    "env": {name: value for name, value in os.environ.items() if name.startswith("PEERTURN_")},
}
reply = json.dumps(seen)
if path := os.environ["PEERTURN_SCHEMA"]:
    with open(path) as file:
        fields = json.load(file)["properties"]
    pinned = {name: fields[name]["enum"][0] for name in ("request_revision", "request_digest")}
    reply = json.dumps({"decision": "adopt", "reason": "Checked.", "text": reply, **pinned})
print(reply)
