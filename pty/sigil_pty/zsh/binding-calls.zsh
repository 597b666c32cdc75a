# With no warm process, each glyph starts one of its own; bound_caller.py is the other half.

_sigil_call() {
  { builtin emulate -L zsh -o no_xtrace } 2>/dev/null
  local _sigil_name
  for _sigil_name in ${(k)parameters[(I)(SIGIL|ZETA)_*]}; do
    [[ $parameters[$_sigil_name] == *export* ]] || local -x $_sigil_name="${(P)_sigil_name}"
  done
  # Ctrl-C leaves this function at once.
  typeset -g _sigil_call_status=130
  if [[ $1 == (step|run) ]]; then
    # Through a pipe, since variables may hold secrets.
    _sigil_start_process "$_sigil_mailbox" <(_sigil_describe_shell) "$@"
  else
    _sigil_start_process "$_sigil_mailbox" /dev/null "$@"
  fi
  _sigil_call_status=$?
  return _sigil_call_status
}

_sigil_start_process() {
  if [[ ! -x $_sigil_python ]]; then
    builtin print -ru2 -- "sigil: ${(V)_sigil_python} is gone; reinstall Sigil and run \`sigil install\`"
    return 127
  fi
  _sigil_lending_secrets --bound "$@"
}

_sigil_describe_shell() {
  local _sigil_fd=1 _sigil_start= _sigil_end=
  _sigil_send_definitions
  (( $#_sigil_run_options )) || return 0
  builtin setopt extended_glob
  local -a _sigil_names=(${${(k)parameters[(R)*-hideval*~*-special*]}:#_*})
  # Their values would be left out. This is a subshell, so the user's stay hidden.
  (( ! $#_sigil_names )) || builtin typeset -g +H -- $_sigil_names
  builtin typeset -p -- ${${(k)parameters[(R)^*-(special|export)*]}:#_*}
  builtin print -r -- builtin setopt $_sigil_run_options
  (( ! _sigil_records_itself )) || _sigil_describe_exit_hook
}

# Has the zsh that runs a `+` line say where the line left it, for _sigil_follow_move.
_sigil_describe_exit_hook() {
  builtin print -r -- "zshexit() {
    builtin emulate -L zsh
    (( ZSH_SUBSHELL )) || [[ \$PWD == ${(q)PWD} ]] || {
      builtin zmodload -F zsh/files b:zf_mkdir && builtin zf_mkdir -p -m 700 ${(q)_sigil_mailbox:h} &&
        builtin print -rN -- $_sigil_lines_ended \$PWD >| ${(q)_sigil_mailbox}.moved
    } 2>/dev/null
  }"
}

# _sigil_run SOURCE: in a zsh of its own, which gets our definitions, variables and options.
_sigil_run() {
  local _sigil_option
  local -a _sigil_run_options=()
  for _sigil_option in brace_ccl case_glob clobber equals extended_glob glob glob_dots ksh_glob \
    nomatch null_glob numeric_glob_sort pipe_fail rc_quotes sh_word_split
  do
    if [[ -o "$_sigil_option" ]]; then
      _sigil_run_options+=("$_sigil_option")
    else
      _sigil_run_options+=("no_$_sigil_option")
    fi
  done
  _sigil_call run -- "$1"
}

_sigil_run_staged() {
  local -x _SIGIL_STAGED=1
  _sigil_run "$1"
}

(( _sigil_glyphs )) || return 0

# The function would otherwise hide the reinstalled command that can mend this.
[[ -x $_sigil_python ]] || unfunction sigil

function '+' {
  if (( ! $# )); then
    builtin print -ru2 -- 'sigil: plain zsh keeps no output; run `+ COMMAND`, or use `sigil sh`'
    return 1
  fi
  _sigil_run "${(j: :)${(q-)@}}"
}
