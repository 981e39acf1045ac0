sentence='The supplier shall review the annual report before the end of each quarter.'
names={{ names }}
facts() { awk -v seed="$1" -v names="$names" 'BEGIN { srand(seed); n = split(names, name)
    for (i = 1; i <= n; i++) print name[i], 100000 + int(rand() * 900000) }'; }
document() { # SEED LINES: that many lines of filler, with the facts spread from before the first to after the last
    facts "$1" | awk -v lines="$2" -v filler="$sentence" -v gaps={{ names.split() | length - 1 }} '{
        for (; written < lines * (NR - 1) / gaps; written++) printf "%s\\n\\n", filler
        printf "The locker number of %s is %s.\\n\\n", $1, $2 }'
}
question() { printf 'What is the locker number of each of these: %s? Give one line for each.' "$(echo "$1" | sed 's/ /, /g')"; }
long() { # SEED LINES [chat]; the question also comes first, in case the end is lost
    if [ "${3:-}" ]; then
        user "$(document "$1" "$2" | BETWEEN={{ between_turns }} awk -v n=$(($2 / 12 + 2)) -F'\\\\n\\\\n' '{ for (i = 1; i < NF; i++) printf "%s%s", $i,
            i % n || i == NF - 1 ? "\\n\\n" : ENVIRON["BETWEEN"] }')$(question "$names")"
    else
        user "$serial-$1\\n\\n$(question "$names")\\n\\n$(document "$1" "$2")$(question "$names")"
    fi
}
found() { facts "$1" | SAID=$(said | head -c 100000) awk '{ printf "%d", (index(ENVIRON["SAID"], $2) > 0) }'; }

# Two short controls show how the host counts this text, and that the model can copy the facts.
wanted=$mode mode=unstreamed
answered "$(long 0 0)"; frame=$(count {{ wire.prompt_count }}) control=$(found 0)
answered "$(long 0 40)"; forty=$(($(count {{ wire.prompt_count }}) - frame))
[ "$forty" -gt 0 ] || forty=560
mode=$wanted
lines_for() { echo $((($1 > frame ? $1 - frame : 0) * 40 / forty)); }
