{% extends "base.sh" %}
{% block recipe %}
{% if finding.id == "reasoning.round_trip" %}
limit=16 field={{ field }}
pass_back() { # REASONING
    ask {{ passed_back | turns }} {{ tools | controls }}
    case $status in 200) ;; 000 | 401 | 404 | 429) unclear 'the request was not answered.' ;; *) shown "reasoning that is passed back gets HTTP $status." ;; esac
}
pass_back 'Done.'; short=$(count {{ wire.prompt_count }})
[ "$short" -gt 0 ] || unclear 'the host gives no count of the prompt.'
long=$(seq 20 | awk '{ printf "Step %d is to read the request again with care. ", $1 }')
for _ in $(seq 20); do
    pass_back "$long"
    [ "$(count {{ wire.prompt_count }})" -gt $((short + 50)) ] || shown "200 more words of $field took the prompt's count from $short to $(count {{ wire.prompt_count }})."
done
not_shown 'the count grew with the reasoning every time.'
{% elif finding.cause == "level_refused" %}
ask "$(user 'Count from 1 to 3.')"
case $status in 200) not_shown "the effort $effort is accepted." ;; 400 | 422) shown "the effort $effort is refused." ;; esac
unclear 'the request was neither served nor refused.'
{% elif finding.id == "reasoning.effort" %}
for n in $(seq 10); do
    for effort in {{ contract.reasoning.efforts[0] | json }} {{ contract.reasoning.efforts[-1] | json }}; do
        answered "$(user "Is the sum of 48${n}17, 90${n}52 and 33${n}08 divisible by 7?")"
        text {{ wire.reasoning }} | wc -c >>"$work/lengths"
    done
done
low=$(awk 'NR % 2 { sum += $1 } END { print sum }' "$work/lengths") high=$(awk '!(NR % 2) { sum += $1 } END { print sum }' "$work/lengths")
[ "$low" -gt 0 ] || [ "$high" -gt 0 ] || unclear 'no reasoning is shown.'
[ $((high * 10)) -ge $((low * 12)) ] || shown "ten puzzles took $low characters of reasoning at the lowest effort, and $high at the highest."
not_shown "ten puzzles took $low characters of reasoning at the lowest effort, and $high at the highest."
{% elif finding.id == "reasoning.budget" %}
answered "$(user 'Count from 1 to 200.')"
written=$(count {{ wire.completion_count }}) words=$(said | wc -w) ending=$(text {{ wire.finish }})
[ "$written" -ge "$words" ] || written=$((words))
[ "$written" -le $((limit + 4)) ] && [ "$ending" = {{ wire.cut_off }} ] || shown "with a limit of $limit, the reply ran to $written tokens and said $ending."
not_shown 'the reply was cut off at its limit, and said length.'
{% else %}
for n in $(seq 26); do
{% if cited.step == "cut" %}
    answered "$(user "$serial-$n\\n\\nCount from 1 to 200.")"
{% else %}
    answered "$(user "The locker number of Corvane is $((482100 + n)).\\n\\nWhat is the locker number of Corvane?")"
    [ "$(text {{ wire.answer }})" ] || shown 'the answer is empty.'
{% endif %}
    text {{ wire.answer }} | grep -qE '(<|u003c)(/?think|\|[a-z_]+\|)|\[/?THINK\]|think(▷|\\u25b7)' && shown "the answer holds raw markers: $(text {{ wire.answer }} | head -c 200)"
    [ "$(text {{ wire.reasoning }})" ] || shown "no reasoning field came, only the answer: $(text {{ wire.answer }} | head -c 200)"
done
not_shown 'reasoning and answer came apart in every reply.'
{% endif %}
{% endblock %}
