# Completion for fish. `stage --complete` knows the command line; this only relays it.

function __stage_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~' $HOME -- $words[1])
    set -e words[1]
    set -l lines ($program --complete $words "$typed" 2>/dev/null)
    if test "$lines[1]" = files
        __fish_complete_path "$typed"
    end
    set -e lines[1]
    string join \n -- $lines
end

complete --command stage --no-files --arguments '(__stage_complete)'
