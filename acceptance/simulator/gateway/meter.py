"""What the host really did, whatever its usage figures say."""

from dataclasses import dataclass


@dataclass
class Meter:
    attempts: int = 0  # every chat request; all below count only those that were served
    requests: int = 0
    input_tokens: int = 0  # cached ones included
    cached_tokens: int = 0
    output_tokens: int = 0
    peak_concurrency: int = 0
    drafts: int = 0
    draft_tokens: int = 0
    accepted_draft_tokens: int = 0

    def count_prompt(self, tokens: int, hits: int, running: int) -> None:
        self.requests += 1
        self.input_tokens += tokens
        self.cached_tokens += hits
        self.peak_concurrency = max(self.peak_concurrency, running)

    def prometheus(self, model: str) -> str:
        counters = {
            "request_success": self.requests,
            "prompt_tokens": self.input_tokens,
            "generation_tokens": self.output_tokens,
            "prefix_cache_queries": self.input_tokens,
            "prefix_cache_hits": self.cached_tokens,
            "spec_decode_num_drafts": self.drafts,
            "spec_decode_num_draft_tokens": self.draft_tokens,
            "spec_decode_num_accepted_tokens": self.accepted_draft_tokens,
        }
        return "".join(
            f'# TYPE vllm:{name}_total counter\nvllm:{name}_total{{engine="0",model_name="{model}"}} {count}.0\n'
            for name, count in counters.items()
        )
