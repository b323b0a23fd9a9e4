# shellcheck shell=bash
# Completion for bash. `stage --complete` knows the command line; this only relays it.

_stage() {
  local line=${COMP_LINE:0:COMP_POINT} kind word file
  local -a words
  # COMP_WORDS is cut at each colon and @. Without -r, an escaped space stays in its word.
  # shellcheck disable=SC2162
  read -a words <<<"$line"
  if [[ $line == *[!\\]' ' ]]; then words+=(''); fi
  local typed=${words[${#words[@]} - 1]}
  # Bash replaces only $2, the part after such a cut.
  local settled=${typed%"$2"}

  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\t' read -r word _; do
      [[ $word == *: ]] || word+=' '
      COMPREPLY+=("${word#"$settled"}")
    done
  } < <("${1/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)

  [[ $kind == files ]] || return 0
  # A Mac's bash has no compopt, and takes the longer way below.
  if ((${#COMPREPLY[@]} == 0)) && compopt -o default +o nospace 2>/dev/null; then return; fi
  while IFS= read -r file; do
    printf -v word '%q' "$file"
    if [[ -d $file ]]; then word+=/; else word+=' '; fi
    COMPREPLY+=("${word#"$settled"}")
  done < <(compgen -f -- "$typed")
}

complete -o nospace -F _stage stage
