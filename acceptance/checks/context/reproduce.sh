{% extends "base.sh" %}
{% block recipe %}
{% include "long.sh" %}

tokens={{ facts.get("planned") or prompt_tokens }} # the size of the long prompt
lines=$(lines_for "$tokens")
{% if finding.id == "context.sessions" %}
sessions=$(seq {{ contract.context.sessions }})
for session in $sessions; do
    (work=$work/$session; mkdir "$work"; ask "$(long "$session" "$lines")"; echo "$status" >"$work/status") &
done
wait
all=$work
for session in $sessions; do
    fault=$(work=$all/$session
        [ "$(cat "$work/status")" = 200 ] || echo 'was not served'
        case $control:$(found "$session") in *0*:*) ;; *000*) echo 'lost a part of its prompt' ;; esac
        for other in $sessions; do
            [ "$other" = "$session" ] || case $(found "$other") in *1*) echo "holds facts of session $other" ;; esac
        done)
    [ -z "$fault" ] || shown "session $session $fault."
done
not_shown 'every session was served whole, with its own facts only.'
{% elif finding.id == "overflow.recovers" %}
for size in $(({{ window }} * 92 / 100)) $(({{ window }} * 13 / 10)); do ask "$(long 1 "$(lines_for "$size")")"; done
ask "$(long 2 0)"
[ "$status" = 200 ] || shown "after an overflow, a short request got HTTP $status."
case $control:$(found 2) in *1*:*1*) not_shown 'the short request was answered as before.' ;; esac
case $control in *1*) shown "after an overflow, the answer to a short request is: $(said | head -c 200)" ;; esac
unclear 'the model did not answer the control either.'
{% else %}
ask "$(long 1 "$lines" {{ "chat" if facts.get("chat") else "" }})"
{% if finding.id == "overflow.rejected" %}
case $status in 401 | 429) unclear "HTTP $status says nothing of the limit." ;; 4*) not_shown 'the prompt was refused.' ;; esac
[ "$status" = 200 ] || shown "a prompt past the limit got HTTP $status, and no 4xx."
has {{ overflow_codes }} && not_shown 'the prompt was refused in the stream.'
{% else %}
case $status in 401 | 429) unclear "HTTP $status says nothing of the window." ;; esac
[ "$status" = 200 ] || shown "a prompt of about $tokens tokens, inside the promised window, got HTTP $status."
{% endif %}
[ "$(said)" ] || shown "a prompt of about $tokens tokens got HTTP 200 and no text."
counted=$(count {{ wire.prompt_count }}) back=$(found 1)
tell "About $tokens tokens sent, $counted counted. Facts that came back, from start to end: $back (control: $control)"
[ "$counted" -eq 0 ] || [ "$counted" -ge $((tokens * 96 / 100)) ] || shown 'the prompt was silently shortened.'
[ "$counted" -eq 0 ] || [ "$limit" -gt 64 ] || not_shown 'the prompt was accepted, and counted in full.'
case $control in *0*) unclear 'the model misses facts even in the control.' ;; esac
case $back in *000*) shown 'a part of the prompt was silently lost.' ;; esac
{% if finding.cause == "size_cap" %}
[ "$(wc -c <"$work/body")" -ge {{ cited.request_bytes }} ] || unclear "this text takes fewer bytes than the "{{ cited.request_bytes }}" that were refused."
{% endif %}
not_shown 'the prompt arrived whole.'
{% endif %}
{% endblock %}
