# shellcheck shell=bash
# bash completion for the hotlock commands. Flags, keys and formats come from --help, so they are
# always those of the installed version.

_hotlock_listed() { # COMMAND HEADING: the words of a line such as "Keys: comm pid"
    "$1" --help 2>/dev/null | sed -n "s/^$2: //p"
}

_hotlock_commands() {
    "$1" --help 2>/dev/null | sed -n 's/^  \([a-z]*\) .*/\1/p'
}

_hotlock_functions() { # REPORT OPTION...: the column `symbol` of that table
    local index input=perf.data
    for ((index = 1; index < COMP_CWORD; index++)); do
        [[ ${COMP_WORDS[index]} != -i && ${COMP_WORDS[index]} != --input ]] || input=${COMP_WORDS[index + 1]}
        [[ ${COMP_WORDS[index]} != *.data && ${COMP_WORDS[index]} != *.hotlock ]] || input=${COMP_WORDS[index]}
    done
    # Only plain names: a profile is not to be trusted with the shell's expansions.
    [[ -f $input ]] && "$@" -i "$input" --format tsv 2>/dev/null |
        awk -F '\t' 'NR == 1 { for (i = NF; $i != "symbol" && i > 1;) i--; next } { print $i }' |
        grep -x '[[:alnum:]_:.]\+'
}

_hotlock() {
    local command=$1 word=$2 previous=$3 done='' choices=''
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    if [[ ${command##*/} == hotlock ]]; then
        if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
            ((COMP_CWORD > 1)) || choices='help --help --version'
            mapfile -t COMPREPLY < <(compgen -W "$(_hotlock_commands "$command") $choices" -- "$word")
            return
        fi
        command+=-${COMP_WORDS[1]}
    fi
    local report=${command%-*}-report
    case ${command##*-}:$previous in
    record:--call-graph) choices='fp dwarf' ;;
    sweep:* | record:*) ;;
    *:--by | *:--sort | report:-s | diff:-s)
        [[ $word != *,* ]] || done=${word%,*},
        choices=$(_hotlock_listed "$report" Keys)
        ;;
    *:--format) choices=$(_hotlock_listed "$command" Formats) ;;
    *:--syntax) choices='att intel' ;;
    *:--per) choices='share txn second' ;;
    report:--calle[re]s) [[ $word == -* ]] || choices=$(_hotlock_functions "$report" --children) ;;
    annotate:--full | annotate:[!-]*) [[ $word == -* ]] || choices=$(_hotlock_functions "$report" --by symbol) ;;
    esac
    if [[ $word == -* ]]; then
        choices=$("$command" --help 2>/dev/null | sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -P "$done" -W "$choices" -- "${word#"$done"}")
}

complete -o default -F _hotlock hotlock hotlock-{record,report,browse,top,annotate,diff,pack,sweep}
