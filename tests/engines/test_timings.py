"""Our clock against llama.cpp's own, request by request."""

import re
from statistics import median

from tests.harness import check

WORKLOAD = {"input_tokens": 300, "output_tokens": 48, "ignore_eos": True, "requests": 10, "max_error_rate": 0.5}


def test_ttft_and_decode_speed_agree_with_the_servers_timings(tmp_path, llama, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", "local-key")
    provider = {"model": "smol", "api_key_env": "LLAMA_KEY", "max_output_tokens": 64}
    run = check(tmp_path, llama("-t", "1"), {"latency": {"w": WORKLOAD}}, provider)
    timed = run.evidence.exchanges("latency.w", "timed")
    assert [exchange.failure for exchange in timed] == [None] * 10

    # The server logs the figures that it sends as `timings`.
    log = next(tmp_path.glob("llama-*.log")).read_text()
    prefills = re.findall(r"prompt eval time = +([\d.]+) ms", log)[-10:]
    decodes = re.findall(r"  eval time = +([\d.]+) ms", log)[-10:]
    ttft = [exchange.timing.ttft_ms / float(ms) for exchange, ms in zip(timed, prefills, strict=True)]
    decode = [(e.timing.last_token_ms - e.timing.ttft_ms) / float(ms) for e, ms in zip(timed, decodes, strict=True)]
    for name, ratios in {"TTFT": ttft, "Decoding": decode}.items():
        print(f"{name}, ours over the server's: {median(ratios):.4f} ({min(ratios):.4f} to {max(ratios):.4f})")
    assert 1 <= median(ttft) < 1.1  # ours includes parsing and tokenizing
    assert 0.97 < median(decode) < 1.03
