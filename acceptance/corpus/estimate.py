"""A token count that needs no vocabulary."""


def estimate_tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) * 2 // 9)
