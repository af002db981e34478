# Completion for riffle(1). It reads the options from --help, so it knows those of the riffle in use.
# shellcheck shell=bash

# Prints the words that OPTION takes, one to a line.
_riffle_values() {
  case $1 in
    --isolation) printf '%s\n' read-committed repeatable-read serializable ;;
    --assume) printf '%s\n' key-order simple-plans frozen-clock one-draw patient-locks ;;
    --fail-on) printf '%s\n' loosened any ;;
    --without) sed -n '/^Reductions:/,/^$/{s/^Reductions://;s/[ ,.]\+/\n/g;p}' <<<"$2" ;;
  esac
}

_riffle() {
  local program=${1/#\~/$HOME} word=$2 previous=$3 IFS=$'\n'
  local command=("${COMP_WORDS[@]:1:COMP_CWORD-1}") help words
  COMPREPLY=()

  # An option of init may come before its store.
  [[ ${command[*]} != init || $word != -* ]] || command+=(postgres)
  case ${command[*]} in
    '') words=$'init\nrun\nrace\nrules\nserve\nschema\n--help\n--version' ;;
    rules) words=$'check\ntest\ndiff\naudit\n--help' ;;
    schema) words=$'check\n--help' ;;
    serve) words=$'firestore\n--help' ;;
    init) words=$'postgres\nfirestore\n--help' ;;
    *)
      if [[ ${command[0]} == rules || ${command[0]} == serve || ${command[0]} == schema ]]; then
        help=$("$program" "${command[@]:0:2}" --help 2>/dev/null)
      else
        help=$("$program" "${command[0]}" --help 2>/dev/null)
      fi
      # Bash makes three words of --option=value.
      [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
      if [[ $previous == --* && $help == *" $previous="* && $help != *" $previous="@(FILE|PATH)" "* ]]; then
        words=$(_riffle_values "$previous" "$help")
      elif [[ $word == -* ]]; then
        words=$(sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help")
      else
        # With no candidates of ours, bash offers file names and quotes them.
        compopt -o default
        return
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -F _riffle riffle
