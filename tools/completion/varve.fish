# Completes varve in fish. Verbs and options are read from its help, so they are always its own.

function __varve_rows --argument-names heading
    varve $argv[2..] --help 2>/dev/null | sed -n "/^$heading:/,/^\$/p"
end

complete varve --condition __fish_use_subcommand --long help --description 'Show the verbs'
complete varve --condition __fish_use_subcommand --long version --description 'Show the version'

for row in (__varve_rows Verbs)
    string match --quiet --regex '^  (?<verb>[a-z]+) .*? (?<summary>[A-Z][a-z].*)' -- $row
    or continue
    complete varve --condition __fish_use_subcommand --no-files --arguments $verb --description $summary

    for option in (__varve_rows Options $verb)
        string match --quiet --regex '^  --(?<name>\S+) (?<value>\S*) *(?<help>.*)' -- $option
        or continue
        set --local takes
        switch "$value"
            case '*|*'
                set takes --exclusive --arguments (string replace --all '|' ' ' $value)
            case FILE
                set takes --require-parameter
            case ''
            case '*'
                set takes --exclusive
        end
        complete varve --condition "__fish_seen_subcommand_from $verb" --long $name $takes --description $help
    end
end
