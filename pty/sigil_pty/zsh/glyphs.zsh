# The glyphs as functions. Each call has its own connection to the warm process, which cancels
# the work when the connection closes; calls.py is the other half.

function ',' { _sigil_call ask -- "$@" }
function ',,' { _sigil_call step --workflow propose -- "$@" }
function ',,,' { _sigil_call step --workflow do -- "$@" }
function '?' { _sigil_call status "$@" }

function '+' {
  if (( ! $# )); then
    _sigil_call +
  else
    (( ZSH_SUBSHELL )) || _sigil_ask_for_capture
    builtin eval "${(j: :)${(q)@}}"
  fi
}

# With the secrets of this moment, since a local one is gone by the next prompt.
_sigil_ask_for_capture() {
  { builtin emulate -L zsh -o no_xtrace -o local_loops } 2>/dev/null
  local -a _sigil_secrets
  _sigil_list_secrets
  _sigil_tell capture "$_sigil_secrets[@]"
}

sigil() {
  case ${1-} in
    (ask|step|apply|status|mcp) _sigil_call "$@" ;;
    (run|memory) _sigil_lending_secrets "$@" ;;
    (chat) _SIGIL_DEFINITIONS=3 _sigil_lending_secrets "$@" 3< <(_sigil_print_definitions) ;;
    (*) builtin command "$_sigil_python" -P -m sigil_sh "$@" ;;
  esac
}

_sigil_call() {
  { builtin emulate -L zsh -o no_xtrace -o local_loops } 2>/dev/null
  _sigil_make_call "$@"
}

_sigil_make_call() {
  local -a _sigil_reply _sigil_exports _sigil_secrets
  local _sigil_name _sigil_unread _sigil_terminals REPLY
  local -i _sigil_fd
  for _sigil_name in ${(k)parameters[(R)(scalar|integer|float)*-export*]}; do
    _sigil_exports+=("$_sigil_name=${(P)_sigil_name}")
  done
  for _sigil_name in ${(k)parameters[(I)(SIGIL|ZETA)_*]}; do
    _sigil_exports+=("$_sigil_name=${(P)_sigil_name}")
  done
  for _sigil_fd in 0 1 2; do
    if [[ -t $_sigil_fd ]]; then _sigil_terminals+=$_sigil_fd; fi
  done
  if ! { builtin zmodload zsh/net/socket && builtin zsocket $_sigil_runtime/calls } 2>/dev/null
  then
    _sigil_lending_secrets "$@"
    return
  fi
  _sigil_list_secrets
  _sigil_exports+=("$_sigil_secrets[@]")
  _sigil_fd=$REPLY
  local -i interrupted
  builtin trap - INT
  {
    _sigil_send $_sigil_fd "$PWD" $ZSH_SUBSHELL "$_sigil_terminals" $# "$@" "$_sigil_exports[@]"
    _sigil_serve_call
  } always {
    exec {_sigil_fd}>&-
    interrupted=$(( interrupted || TRY_BLOCK_INTERRUPT )) TRY_BLOCK_INTERRUPT=0
  }
  local -i exit_status=$?
  (( interrupted )) || return exit_status
  [[ $_sigil_terminals != *2 ]] || builtin print -u2
  # The user's own precmd hooks are still to come.
  (( ! _sigil_in_precmd )) || return 0
  # An interrupted builtin leaves a status of its own. A child that dies of the signal gives 130,
  # and stops the loop or list around us as well.
  /bin/sh -c 'kill -INT $$'
}

_sigil_serve_call() {
  while _sigil_receive $_sigil_fd; do
    case $_sigil_reply[1] in
      (write) builtin syswrite -o $_sigil_reply[2] -- "$_sigil_reply[3]" || _sigil_cannot_write || return ;;
      (read) _sigil_send_input ;;
      (definitions) _sigil_send_definitions ;;
      (sigil) _sigil_run_child "${(@)_sigil_reply[2,-1]}" ;;
      (exit) return $_sigil_reply[2] ;;
    esac
  done
  # zsh can miss Ctrl-C between two builtins, so the wrapper also hangs up on seeing the key.
  interrupted=1
  return 1
}

_sigil_cannot_write() {
  builtin print -ru2 -- 'sigil: cannot write the output; check the file or pipe that it goes to'
  return 1
}

_sigil_run_child() {
  builtin command $_sigil_python -P -m sigil_sh "$@" </dev/tty >/dev/tty {_sigil_fd}>&-
  _sigil_send $_sigil_fd $?
}

_sigil_send_input() {
  local chunk
  builtin sysread -s 65536 chunk || chunk=
  _sigil_send $_sigil_fd "$chunk"
}

_sigil_send_definitions() {
  {
    builtin print -rn -- $_sigil_start
    _sigil_print_definitions
    builtin print -rn -- $_sigil_end
  } >&$_sigil_fd
}

_sigil_print_definitions() {
  { builtin emulate -L zsh -o no_xtrace } 2>/dev/null
  local -a names=(${${(k)functions}:#(_sigil_*|TRAP*|zshexit|sigil|,|,,|,,,|+|\?)})
  builtin print -r -- "unalias -m '*'; fpath=(${(@q)fpath})"
  builtin print -r -- "sigil() { command ${(q)_sigil_python} -P -m sigil_sh \"\$@\" }"
  (( ! $#names )) || builtin functions -- $names
  builtin alias -L
}
