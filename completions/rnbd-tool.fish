# fish completion for rnbd-tool. The program itself knows the candidates.

function __rnbd_tool_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    $words[1] --complete $words[2..] "$typed" 2>/dev/null
end

complete --command rnbd-tool --no-files --arguments '(__rnbd_tool_complete)'
