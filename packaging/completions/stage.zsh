#compdef stage
# Completion for zsh. `stage --complete` knows the command line; this only relays it.

local line word meaning
local -a lines whole places
local -i before=$compstate[nmatches]
lines=("${(@f)$(${(Q)words[1]/#\~/$HOME} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
for line in "${(@)lines[2,-1]}"; do
  word=${line%%$'\t'*} meaning=${line#*$'\t'}
  if [[ $word == *: ]]; then
    places+=("${word//:/\\:}:$meaning")
  else
    whole+=("${word//:/\\:}${meaning:+:$meaning}")
  fi
done

_describe word whole
_describe -t hosts place places -S ''
if [[ $lines[1] == files ]]; then
  compset -P '--*='
  _files
fi
(( compstate[nmatches] > before ))
