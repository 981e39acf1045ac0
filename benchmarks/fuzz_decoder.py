"""Feeds the decoder damaged copies of recorded replies, and stops at the first exception.

python -m benchmarks.fuzz_decoder [SECONDS] [SEED]
"""

import json
import random
import re
import sys
import time
from collections import Counter
from pathlib import Path

import msgspec

from acceptance.checks.tools.probe import ORDER_TOOL
from acceptance.checks.tools.problems import call_problem
from acceptance.endpoint.conversation import Conversation
from acceptance.endpoint.routes.chat.decoder import ChatDecoder
from acceptance.endpoint.routes.chat.route import CHAT
from acceptance.endpoint.routes.chat.schema import misfits

CAPTURES = Path(__file__).parent.parent / "tests/endpoint/captures.jsonl"
JUNK = [b"null", b"[]", b"{}", b"[[]]", b"[{}]", b"-1", b"1e999", b"1.5", b"true", b'""', b'"x"', b"9" * 40]
JUNK += [b'"\\ud800"', b"\xff", b"\r", b"\n", b"\n\n", b"data: ", b"error: ", b"[DONE]", b'{"error":[]}', b"[" * 3000]
VALUE = re.compile(rb'(?<=":)("[^"]*"|-?[\d.]+|null|\{[^{}]*\}|\[[^\[\]]*\])')


def damaged(body, chance):
    for _ in range(chance.randint(1, 4)):
        values = list(VALUE.finditer(body))
        if values and chance.random() < 0.8:  # most damage keeps the JSON valid, to reach past the parser
            start, end = chance.choice(values).span()
        else:
            start = chance.randint(0, len(body))
            end = start + chance.choice((0, 1, 30))
        body = body[:start] + chance.choice(JUNK) + body[end:]
    return body


def main(seconds=60, seed=0):
    captures = [json.loads(line) for line in CAPTURES.read_text().splitlines()]
    chance, endings, stop = random.Random(seed), Counter(), time.process_time() + seconds
    while time.process_time() < stop:
        capture = chance.choice(captures)
        body, step = damaged(capture["body"].encode()[-3000:], chance), chance.choice((7, 200, 1 << 16))
        decoder = ChatDecoder(capture["stream"], 100, keep_objects=True)
        decoder.head(capture["status"], {"content-type": capture["content_type"]}, 0)
        for start in range(0, len(body), step):
            decoder.feed(body[start : start + step], start)
        reply = decoder.end(len(body), chance.choice((None, None, None, "reset")))
        if reply.ok:  # what the probes then do with it
            msgspec.json.encode(CHAT.encode(Conversation([reply.turn]), "m", {}, CHAT.usual_style))
            misfits(reply.objects[-2:], capture["stream"])
            call_problem(reply, [ORDER_TOOL])
        endings[reply.failure or "ok"] += 1
    print(f"{endings.total():,} damaged replies, no exception: {dict(endings)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
