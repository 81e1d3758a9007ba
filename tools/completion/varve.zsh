#compdef varve
# Completes varve in zsh. Verbs and options are read from its help, so they are always its own.

local program=${~words[1]} row value action
local -a match mbegin mend offers verb

if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
    for row in ${(f)"$($program --help | sed -n '/^Verbs:/,/^$/p')"}; do
        [[ $row =~ '^  ([a-z]+) .* ([A-Z][a-z].*)' ]] && offers+=("$match[1]:$match[2]")
    done
    _describe verb offers
    return
fi

((CURRENT > 2)) && verb=($words[2])
for row in ${(f)"$($program $verb --help 2> /dev/null | sed -n '/^Options:/,/^$/p')"}; do
    [[ $row =~ '^  (--[a-z-]+) ([^ ]*) *(.*)' ]] || continue
    value=$match[2]
    case $value in
    *'|'*) action="(${value//|/ })" ;;
    FILE) action=_files ;;
    *) action=' ' ;;
    esac
    offers+=("$match[1]${value:+=}[${match[3]//\]/\\]}]${value:+:${value//:/\\:}:$action}")
done
_arguments -S $offers '*:file:_files'
