{% extends "base.sh" %}
{% block curl %}{% if finding.cause == "burst" %}--trace-time --trace-ascii "$work/trace" {% endif %}{% endblock %}
{% block recipe %}
{% if finding.cause == "burst" %}
{% include "clock.sh" %}
answered "$(user 'Count from 1 to 500.')"
clock | awk '{ exit ($3 - $1 >= 0.1 * $4) }' && shown "the tokens came in one burst: $(clock | awk '{ print "from", $1, "to", $3, "ms." }')"
not_shown 'the tokens came bit by bit.'
{% elif finding.id == "protocol.streaming" %}
for _ in $(seq 10); do
    answered "$(user 'Count from 1 to 500.')"
    [ "$(text {{ wire.finish }})" ] || shown 'the stream ended with no finish reason.'
done
not_shown 'every stream had a finish reason.'
{% elif finding.id == "protocol.usage" %}
limit=32 other=
for mode in unstreamed streamed; do
    answered "$(user 'Count from 1 to 500.')"
    prompt=$(count {{ wire.prompt_count }}) output=$(count {{ wire.completion_count }}) total=$(count {{ wire.total_count }})
    tell "Usage: $prompt prompt, $output completion, $total total."
    [ "$prompt" -gt 0 ] && [ "$output" -gt 0 ] || shown "the $mode reply has no usable token counts."
    case $((total - prompt - output)) in 0 | "$(count {{ wire.reasoning_count }})" | "-$((prompt + output))") ;; *) shown 'the total is not the sum.' ;; esac
    [ "$output" -le $((limit + 4)) ] || shown "a reply limited to $limit tokens is billed as $output."
    [ $(((prompt - ${other:-$prompt}) / 5)) -eq 0 ] || shown "one prompt counts $other tokens unstreamed and $prompt streamed."
    other=$prompt
done
{% if finding.cause in ("tokenizer_disagrees", "count_is_constant") %}
unclear "count this reply with the model's tokenizer, and compare: $(said)"
{% else %}
not_shown 'the counts add up, and agree between the modes.'
{% endif %}
{% else %}
limit=32
ask "$(user 'Count from 1 to 3.')"
tell "$(head -c 9000 "$work/reply")"
unclear 'hold the reply above against what the report says of it.'
{% endif %}
{% endblock %}
