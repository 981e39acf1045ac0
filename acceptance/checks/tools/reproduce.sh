{% extends "base.sh" %}
{% block recipe %}
refused() { case $status in 200) ;; 400 | 422) shown "$1 is refused." ;; *) unclear 'the request was not answered.' ;; esac; }
bare() { text "$1" | sed 's/\\[nt]//g' | tr -d '\\ '; } # its JSON, with no escapes or spaces
for n in $(seq 13); do
{% if finding.id == "tools.structured" %}
    ask "$(user "The locker number of Corvane is $((482100 + n)).\\n\\nWhat is the locker number of Corvane? Answer in JSON.")" {{ schema | controls }}
    refused 'a schema for the answer'
    bare {{ wire.answer }} | grep -qxE '\{"locker_number":-?[0-9]+\}' || shown "the answer does not fit the schema: $(text {{ wire.answer }} | head -c 200)"
{% else %}
    ask "$(user "Look up order $((48200 + n)) and order $((91700 + n)), both at once.")" {{ tools | controls }}
    refused tools
    has '"name": *"get_order"' || shown "no call of the tool came. The answer is: $(text {{ wire.answer }} | head -c 200)"
    bare {{ wire.arguments }} | grep -qxE '(\{"order_id":"[^"]*"\})+' || shown "the arguments do not fit the schema: $(text {{ wire.arguments }} | head -c 200)"
    calls=$(bare {{ wire.arguments }} | tr -cd '{' | wc -c)
    [ "$mode" = unstreamed ] || [ "$calls" -lt 2 ] || has '"index": *[1-9]' || shown 'parallel calls share one index.'
{% endif %}
done
{% if finding.cause == "bad_call_id" %}
unclear "see whether each call has an id of its own: $(head -c 2000 "$work/reply")"
{% else %}
not_shown 'every reply fitted its schema.'
{% endif %}
{% endblock %}
