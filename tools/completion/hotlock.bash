# shellcheck shell=bash
# bash completion for the hotlock commands. Flags, keys and formats come from --help, so they are
# always those of the installed version.

_hotlock_listed() { # COMMAND HEADING: the words of a line such as "Keys: comm pid"
    "$1" --help 2>/dev/null | sed -n "s/^$2: //p"
}

_hotlock_hot_functions() {
    local index input=perf.data
    for ((index = 1; index < COMP_CWORD; index++)); do
        [[ ${COMP_WORDS[index]} != -i && ${COMP_WORDS[index]} != --input ]] || input=${COMP_WORDS[index + 1]}
    done
    # Only plain names: a profile is not to be trusted with the shell's expansions.
    [[ -f $input ]] && "${1%annotate}report" -i "$input" --by symbol --format tsv 2>/dev/null |
        cut -f 2 | tail -n +2 | grep -x '[[:alnum:]_:.]\+'
}

_hotlock() {
    local command=$1 word=$2 previous=$3 done='' choices=''
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    case ${command##*-}:$previous in
    sweep:* | record:*) ;;
    *:--by | *:--sort | report:-s | diff:-s)
        [[ $word != *,* ]] || done=${word%,*},
        choices=$(_hotlock_listed "${command%-*}-report" Keys)
        ;;
    *:--format) choices=$(_hotlock_listed "$command" Formats) ;;
    *:--syntax) choices='att intel' ;;
    *:--per) choices='share txn second' ;;
    annotate:--full | annotate:[!-]*) [[ $word == -* ]] || choices=$(_hotlock_hot_functions "$command") ;;
    esac
    if [[ $word == -* ]]; then
        choices=$("$command" --help | sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -P "$done" -W "$choices" -- "${word#"$done"}")
}

complete -o default -F _hotlock hotlock-record hotlock-report hotlock-annotate hotlock-diff hotlock-pack hotlock-sweep
