{% extends "base.sh" %}
{% block recipe %}
refused() { case $status in 200) ;; 400 | 422) shown "$1 is refused." ;; *) unclear 'the request was not answered.' ;; esac; }
bare() { text "$1" | sed 's/\\[nt]//g' | tr -d '\\ '; } # its JSON, with no escapes or spaces
for n in $(seq 13); do
{% if finding.id == "tools.structured" %}
    ask "$(user "The locker number of Corvane is $((482100 + n)).\\n\\nWhat is the locker number of Corvane? Answer in JSON.")" \
        '"response_format":{"type":"json_schema","json_schema":{"name":"locker","strict":true,"schema":{"type":"object","properties":{"locker_number":{"type":"integer"}},"required":["locker_number"],"additionalProperties":false}}}'
    refused response_format
    bare content | grep -qxE '\{"locker_number":-?[0-9]+\}' || shown "the answer does not fit the schema: $(text content | head -c 200)"
{% else %}
    ask "$(user "Look up order $((48200 + n)) and order $((91700 + n)), both at once.")" {{ tools }}{% if cited.step == "required" %}',"tool_choice":"required"'{% endif +%}
    refused tools
    has '"name": *"get_order"' || shown "no call of the tool came. The answer is: $(text content | head -c 200)"
    bare arguments | grep -qxE '(\{"order_id":"[^"]*"\})+' || shown "the arguments do not fit the schema: $(text arguments | head -c 200)"
    calls=$(bare arguments | tr -cd '{' | wc -c)
    [ "$mode" = unstreamed ] || [ "$calls" -lt 2 ] || has '"index": *[1-9]' || shown 'parallel calls share one index.'
{% endif %}
done
{% if finding.cause == "bad_call_id" %}
unclear "see whether each call has an id of its own: $(head -c 2000 "$work/reply")"
{% else %}
not_shown 'every reply fitted its schema.'
{% endif %}
{% endblock %}
