# Tells the wrapper when a command starts and ends, and whether it may be recorded.

typeset -gi _sigil_history_refused
typeset -ga _sigil_history_hooks

# Ctrl-C in a loop can leave zsh breaking out of it for ever, unless LOCAL_LOOPS stops that at a
# function's end. So whatever zsh calls first sets that option, and has no loop of its own.
_sigil_preexec() {
  {
    builtin setopt no_local_options local_loops no_xtrace
    (( ! _sigil_parser_is_changed )) || _sigil_restore_parser
    _sigil_command_started "$@" "${options[extended_glob]}"
  } 2>/dev/null
}

# _sigil_command_started LINE SHORTENED ALIASES-EXPANDED EXTENDED_GLOB
_sigil_command_started() {
  builtin emulate -L zsh
  local posed interrupted=0 private=$_sigil_history_refused words=(${(s: :)1}) _sigil_reply=()
  # zsh would let Ctrl-C pass unnoticed here, and run the command.
  builtin trap 'interrupted=1' INT
  [[ -o hist_ignore_space && $aliases[$words[1]] == ' '* ]] && private=1
  [[ -n $HISTORY_IGNORE ]] && _sigil_history_ignores "$1" $4 && private=1
  # It names the very secret that is to go.
  [[ $3 == *sigil*' log'(|' '*)' forget'* ]] && private=1
  _sigil_pose started "$1" $private
  posed=$(( ! $? ))
  builtin sched +0 _sigil_recover
  [[ $3$functions[$words[1]] != *(exec|omz)' '* ]] ||
    _sigil_prepare_for_exec "$3" "$functions[$words[1]]"
  (( ! posed )) || _sigil_await_reply
  builtin trap - INT
  (( ! interrupted )) || /bin/sh -c 'kill -INT $$'
}

# _sigil_history_ignores LINE EXTENDED_GLOB
_sigil_history_ignores() {
  options[extended_glob]=$2
  builtin eval '[[ $1 == ${~HISTORY_IGNORE} ]]'
}

_sigil_precmd() {
  { local -i exit_status=$?; builtin setopt no_local_options local_loops no_xtrace } 2>/dev/null
  (( ! _sigil_parser_is_changed )) || _sigil_restore_parser
  _sigil_command_ended $exit_status
}

# Scheduled before each command and called off at its end, so it runs only when the command has
# removed our precmd hook, or when it reads a line with ZLE.
_sigil_recover() {
  local -i exit_status=$?
  builtin setopt local_loops
  if ! builtin zle; then
    _sigil_command_ended $exit_status
  elif (( ! _sigil_wrappers )); then
    # An rc file is asking with `vared` or `select`, and has used up our first call.
    precmd_functions+=(_sigil_precmd)
  fi
  return exit_status
}

_sigil_command_ended() {
  builtin emulate -L zsh
  local event=$zsh_scheduled_events[(I)*:_sigil_recover] _sigil_reply=() _sigil_secrets=()
  (( _sigil_in )) || _sigil_connect || return 0
  _sigil_list_secrets
  _sigil_pose ended $1 "$PWD" "$TTY" "${(%)${PROMPT_EOL_MARK-%B%S%#%s%b}}" "$_sigil_secrets[@]" \
    ${HOME+"HOME=$HOME"} ${PATH+"PATH=$PATH"} ${HOST+"HOST=$HOST"} ${TERM+"TERM=$TERM"} \
    ${NO_COLOR+"NO_COLOR=$NO_COLOR"} \
    ${ZSH_AUTOSUGGEST_HIGHLIGHT_STYLE+"ZSH_AUTOSUGGEST_HIGHLIGHT_STYLE=$ZSH_AUTOSUGGEST_HIGHLIGHT_STYLE"} \
    ${SIGIL_STATE_DIR+"SIGIL_STATE_DIR=$SIGIL_STATE_DIR"} \
    ${SIGIL_SESSION_ID+"SIGIL_SESSION_ID=$SIGIL_SESSION_ID"} \
    ${SIGIL_SESSION_DIR+"SIGIL_SESSION_DIR=$SIGIL_SESSION_DIR"} \
    ${SIGIL_RECORD+"SIGIL_RECORD=$SIGIL_RECORD"} \
    ${SIGIL_AUTO_CONTINUE+"SIGIL_AUTO_CONTINUE=$SIGIL_AUTO_CONTINUE"} \
    ${SIGIL_RUN_CAPTURE_BYTES+"SIGIL_RUN_CAPTURE_BYTES=$SIGIL_RUN_CAPTURE_BYTES"} \
    ${SIGIL_SUGGEST+"SIGIL_SUGGEST=$SIGIL_SUGGEST"} || return 0
  _sigil_install_hooks
  (( ! event )) || builtin sched -$event
  (( ! $#_sigil_restart_names )) || _sigil_call_off_restart
  # A prompt has been reached, so this start is no recursion; see start.py.
  (( ! $+_SIGIL_STARTS )) || builtin unset _SIGIL_STARTS
  _sigil_await_reply || return 0
  [[ $_sigil_reply[1] != resume ]] || _sigil_resume
}

_sigil_resume() {
  local -i _sigil_in_precmd=1
  _sigil_call step --workflow propose --continue </dev/tty
  return 0
}

_sigil_chpwd() {
  { builtin emulate -L zsh -o no_xtrace } 2>/dev/null
  (( ZSH_SUBSHELL )) || _sigil_tell moved "$PWD"
}

# zsh does not say what the zshaddhistory hooks decided, and running them twice would repeat
# their effects. So for the length of one parse, a single hook stands in for them all.
_sigil_watch_history_hooks() {
  builtin emulate -L zsh
  (( ! $#_sigil_history_hooks && ( $+functions[zshaddhistory] || $#zshaddhistory_functions ) )) ||
    return 0
  _sigil_parser_is_changed=1
  _sigil_history_hooks=(_sigil_own_zshaddhistory $zshaddhistory_functions)
  if (( $+functions[zshaddhistory] )); then
    builtin functions -c zshaddhistory _sigil_own_zshaddhistory
    builtin unfunction zshaddhistory
  fi
  typeset -ga zshaddhistory_functions=(_sigil_zshaddhistory)
}

_sigil_zshaddhistory() {
  { builtin setopt local_loops } 2>/dev/null
  _sigil_run_history_hooks "$@"
}

_sigil_run_history_hooks() {
  local _sigil_hook
  for _sigil_hook in "${_sigil_history_hooks[@]}"; do
    if (( ${+functions[$_sigil_hook]} )); then
      "$_sigil_hook" "$@" ||
        builtin typeset -gi _sigil_history_refused="_sigil_history_refused ? _sigil_history_refused : $?"
    fi
  done
  return $_sigil_history_refused
}

_sigil_release_history_hooks() {
  builtin emulate -L zsh
  zshaddhistory_functions=($_sigil_history_hooks[2,-1])
  _sigil_history_hooks=()
  if (( $+functions[_sigil_own_zshaddhistory] )); then
    builtin functions -c _sigil_own_zshaddhistory zshaddhistory
    builtin unfunction _sigil_own_zshaddhistory
  fi
}
