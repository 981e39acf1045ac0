"""The list of fronts, and of every fault, quirk and breakage."""

from functools import lru_cache
from typing import Any

from acceptance.simulator.faults import (
    Breakage,
    Fault,
    Quirk,
    Switch,
    breakages,
    cache,
    long_prompts,
    protocol,
    reasoning,
    service,
    tools,
    window,
)
from acceptance.simulator.fronts import Front, chat
from acceptance.simulator.job import Effect, Stage

FRONTS = [chat.FRONT]  # the first also words the errors of other paths

# In the order in which they act, where two share a stage.
_SUBJECTS = (service, window, cache, long_prompts, tools, reasoning, protocol, breakages)
_COMMON: list[Switch] = [switch for subject in _SUBJECTS for switch in subject.SWITCHES]

# The order in which they are shown. A name need not be added: it then comes after these.
_SHOWN_FIRST = """
truncate_start truncate_middle truncate_end truncate_half drop_messages lying_usage truncate_streamed_only
truncate_unstreamed_only truncate_chats_only truncate_unless_told serves_less overflow_500 overflow_reset overflow_empty
overflow_error_event hang_near_limit byte_cap_400 byte_cap_413 proxy_timeout quota_413 quota_429 recall_collapse
garbage_after_long_prompt garbage_after_overflow session_bleed hits_absent hits_null hits_zero hits_streamed_only
hits_unstreamed_only cache_writes_unreported no_cache fake_hits hits_exceed_prompt hits_without_speedup
replicas_take_turns exact_repeat_only wrong_warm_answers reasoning_dropped reasoning_dropped_across_turns
reasoning_dropped_in_tool_loops reasoning_dropped_sometimes reasoning_content_unread reasoning_refused reasoning_absent
reasoning_in_content reasoning_in_content_when_cut markers_in_content markers_in_content_when_cut answer_in_reasoning
flat_effort limit_ignored tool_call_as_prose tool_call_broken_json tool_call_off_schema tool_calls_share_index
invalid_structured_output no_finish_reason one_burst malformed_chunks usage_missing usage_wrong_total
stream_usage_missing stream_usage_higher reasoning_counted_twice wrong_model any_key_accepted slow_tail random_5xx down
no_done keep_alives empty_opening_chunk usage_in_choice running_usage cached_tokens_flat prompt_cache_hit_tokens
no_hits_field_on_miss template_hits large_cache_blocks checkpointed_cache effort_misses_cache reasoning_field
reasoning_tool_turns_only fixed_temperature no_named_tool_choice max_tokens_only max_completion_tokens_only
unknown_fields_refused limit_counts_against_window output_limit_lowered overflow_without_numbers overflow_private_code
overflow_flat_body serves_more advertises_nothing throttled long_reasoning forgetful endless_stream endless_keep_alives
byte_a_second huge_body deep_nesting invalid_utf8 invalid_json html_200 usage_wrong_types reset_before_headers
reset_mid_body redirect error_echoes_request hostile_names hostile_errors account_headers
"""


@lru_cache(maxsize=64)
def effects(front: Front, names: tuple[str, ...]) -> dict[Stage[Any], list[Effect]]:
    """What the named switches do on this front, by stage."""
    declared = [switch for switch in (*_COMMON, *front.switches) if switch.name in names]
    named = sorted(declared, key=lambda switch: names.index(switch.name))
    stages = {effect.stage for switch in declared for effect in switch.effects}
    return {
        stage: [
            effect
            for switch in (named if stage.as_named else declared)
            for effect in switch.effects
            if effect.stage is stage
        ]
        for stage in stages
    }


def _descriptions(kind: type[Switch]) -> dict[str, str]:
    switches = _COMMON + [switch for front in FRONTS for switch in front.switches]
    found = {switch.name: switch.description for switch in switches if isinstance(switch, kind)}
    return {name: found[name] for name in _SHOWN_FIRST.split() if name in found} | found


FAULTS = _descriptions(Fault)
QUIRKS = _descriptions(Quirk)
BREAKAGES = _descriptions(Breakage)
