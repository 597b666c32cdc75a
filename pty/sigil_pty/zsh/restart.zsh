# A zsh that replaces this one finds the way back only through the environment, which nothing else
# may see. So while a line that restarts zsh runs, zsh's names are functions that set it up.

typeset -ga _sigil_restart_names
typeset -g _sigil_restart_flag

# _sigil_prepare_for_exec LINE BODY-OF-ITS-FIRST-FUNCTION
_sigil_prepare_for_exec() {
  builtin setopt local_options extended_glob
  local name text=$1$'\n'$2
  local -a match mbegin mend
  local restart='(|*[;&|({'$'\n\t''])[[:blank:]]#exec ((-l )#)([^[:space:];]#(zsh|SHELL|ZSH_ARGZERO|\$0)[^[:space:];]#)*'
  if [[ $1 == 'omz '(reload|update)* ]]; then
    if [[ -o login ]]; then match[2]=-l; fi
  elif [[ $text != (#b)${~restart} ]]; then
    return 0
  fi
  _sigil_restart_flag=${match[2]% }
  for name in zsh $SHELL ${ZSH_ARGZERO#-} ${(M)match[4]:#/*}; do
    if [[ ${name:t} == (zsh*|sigil-sh) ]] && (( ! $+functions[$name] )); then
      _sigil_restart_names+=($name)
      functions[$name]="_sigil_restart ${(q)name} \"\$@\""
    fi
  done
}

_sigil_restart() {
  builtin emulate -L zsh
  if (( ZSH_SUBSHELL )) || [[ -n ${${@[2,-1]}:#-(l|i|li|il|-login)} ]]; then
    builtin command "$@"
    return
  fi
  if [[ ${(t)ZDOTDIR} == *export* ]]; then local -x _SIGIL_ZDOTDIR=$ZDOTDIR; fi
  local -x ZDOTDIR=$_sigil_home _SIGIL_RUNTIME=$_sigil_runtime _SIGIL_TOKEN=$_sigil_token
  local -x _SIGIL_PYTHON=$_sigil_python _SIGIL_PID=$PPID
  builtin unfunction -- $_sigil_restart_names
  exec "$@" $_sigil_restart_flag
}

_sigil_call_off_restart() {
  builtin unfunction -- $_sigil_restart_names 2>/dev/null
  _sigil_restart_names=()
}
