"""Python for reproduction scripts, which must run with nothing installed. It reads a saved reply as the SDK would."""

REPLY_READER = """
import json, os, re, sys
def read(path):
    global answer, reasoning, calls, finish, choices, logprobs, late
    text = open(path, encoding="utf-8").read()
    events = [line[5:] for line in text.split("\\n") if line.startswith("data:") and line[5:].strip() != "[DONE]"]
    answer, reasoning, by_index, finish, choices, logprobs, late = "", "", {}, None, 1, 0, False
    for choice in (choice for event in events or [text] for choice in json.loads(event).get("choices") or []):
        choices = max(choices, (choice.get("index") or 0) + 1)
        if choice.get("index"): continue
        part = choice.get("delta") or choice.get("message") or {}
        late = late or bool(finish and (part.get("content") or part.get("tool_calls")))
        content = part.get("content") or ""
        answer += content if isinstance(content, str) else "".join(each.get("text", "") for each in content)
        reasoning += part.get("reasoning_content") or part.get("reasoning") or ""
        for number, piece in enumerate(part.get("tool_calls") or []):
            index = piece.get("index", number) if events else number
            call = by_index.setdefault(index, dict(index=index, ids=set(), type=None, name="", arguments=""))
            function = piece.get("function") or {}
            call["ids"] |= {piece["id"]} if piece.get("id") else set()
            call["type"] = piece.get("type") or call["type"]
            call["name"] += function.get("name") or ""
            call["arguments"] += function.get("arguments") or ""
        for token in (choice.get("logprobs") or {}).get("content") or []:
            logprobs = max(logprobs, len(token.get("top_logprobs") or []))
        finish = choice.get("finish_reason") or finish
    calls = list(by_index.values())
"""
