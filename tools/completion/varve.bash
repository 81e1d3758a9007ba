# shellcheck shell=bash
# Completes varve in bash. Verbs and options are read from its help, so they are always its own.

_varve_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# Prints the first word of each row under a heading of the help.
_varve_names() {
    sed -n "/^$1:/,/^\$/s/^  \([^ ]*\).*/\1/p" <<< "$2"
}

_varve() {
    local program=$1 current=${COMP_WORDS[COMP_CWORD]} previous=$3 verb='' word help verbs value
    COMPREPLY=()
    help=$("${program/#\~/$HOME}" --help 2> /dev/null) || return
    verbs=$(_varve_names Verbs "$help")
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ -z $verb && $'\n'$verbs$'\n' == *$'\n'"$word"$'\n'* ]]; then
            verb=$word
            help=$("${program/#\~/$HOME}" "$verb" --help)
        fi
    done

    # Bash makes three words of --name=value.
    if [[ $current == = ]]; then
        current=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    if [[ $previous =~ ^--[a-z-]+$ ]]; then
        value=$(sed -n "/^Options:/,/^\$/s/^  $previous \([^ ]*\).*/\1/p" <<< "$help")
    fi

    if [[ ${value-} == *'|'* ]]; then
        _varve_offer "${value//|/ }" "$current"
    elif [[ ${value-} && $value != FILE ]]; then
        return
    elif [[ $current == -* ]]; then
        _varve_offer "$(_varve_names Options "$help")" "$current"
    elif [[ -z $verb ]]; then
        _varve_offer "$verbs" "$current"
    else
        compopt -o default
    fi
}

complete -F _varve varve
