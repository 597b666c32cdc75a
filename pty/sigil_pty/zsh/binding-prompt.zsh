# Answers the hooks' messages in place of the wrapper, and puts staged lines in the prompt.

# A glyph's process leaves $_sigil_mailbox.staged, .moved or .resume.
typeset -g _sigil_mailbox _sigil_typed _sigil_early_keys _sigil_call_status _sigil_staged_line
typeset -gi _sigil_showing_staged _sigil_records_itself _sigil_lines_ended
typeset -gA _sigil_readings
_sigil_handlers=(zle-line-init _sigil_line_init zle-line-finish _sigil_line_finish)

# These have work to do only under the wrapper.
_sigil_connect _sigil_tell _sigil_await_reply _sigil_prepare_for_exec _sigil_idle_plugins() { }

_sigil_pose() {
  _sigil_reply=()
  case $1 in
    (accepted) _sigil_on_accepted "${(@)@[2,-1]}" ;;
    (started) _sigil_on_started "$2" $3 ;;
    (ended) _sigil_on_ended $2 ;;
  esac
  return 0
}

# _sigil_on_accepted CONTEXT EARLIER-LINES LINE HISTORY-EXPANDED
_sigil_on_accepted() {
  builtin setopt local_options extended_glob
  if [[ $1 == start ]]; then _sigil_typed=$3; fi
  local glyph='(|*[|;&({`]|*'$'\n'')[[:space:]]#(,(#c1,3)|[+?])(|[[:space:];&|)]*)'
  (( _sigil_glyphs )) && [[ -n ${(M)4:#${~glyph}} ]] || return 0
  local reading
  if _sigil_find_reading "$2" "$4" "$_sigil_staged_line" $_sigil_showing_staged \
    $options[interactive_comments]
  then
    if [[ -n $reading ]]; then _sigil_reply=("${(@)${(@0)reading}[1,-2]}"); fi
    if [[ $_sigil_reply[4,-1] == *_sigil_run* ]]; then
      _sigil_records_itself=1 _sigil_reply[2]=${_sigil_reply[2]##[[:blank:]]#}
    fi
  elif [[ $1 == start || $2 == *'|'[[:space:]]# ]]; then
    # As shell syntax, prose could overwrite files.
    _sigil_reply=("_sigil_cannot_read ${(qq)4}" '' '')
  fi
}

# Sets the caller's $reading. It takes a start of Python, and depends on the arguments alone.
_sigil_find_reading() {
  local key=${(pj:\0:)@}$'\0'
  reading=$_sigil_readings[$key]
  [[ -z $reading ]] || return 0
  reading=$(builtin print -rn -- $key | builtin command $_sigil_python -P -c \
    'from sigil_sh.setup.bound_reading import main; main()' 2>/dev/null) || return
  (( $#_sigil_readings < 100 )) || _sigil_readings=()
  _sigil_readings[$key]=$reading
}

_sigil_cannot_read() {
  builtin emulate -L zsh
  _sigil_warn 'that line did not run, since Sigil does not start; reinstall it and run `sigil install`'
  return 1
}

_sigil_on_ended() {
  _sigil_spool_command $1
  _sigil_typed= _sigil_records_itself=0
  local -i ended=$(( _sigil_lines_ended++ ))
  [[ -n $_sigil_mailbox ]] || return 0
  if [[ -e $_sigil_mailbox.moved ]]; then _sigil_follow_move $ended; fi
  if [[ -e $_sigil_mailbox.resume ]]; then
    builtin zf_rm -f -- $_sigil_mailbox.resume
    _sigil_reply=(resume)
  fi
}

# _sigil_follow_move LINE-NUMBER: a job from an earlier line must not move the shell as it ends.
_sigil_follow_move() {
  local -a move=(${(0)"$(<$_sigil_mailbox.moved)"})
  builtin zf_rm -f -- $_sigil_mailbox.moved
  if (( $#move == 2 && move[1] == $1 )); then builtin cd -- $move[2]; fi
}

_sigil_line_init() {
  (( ! _sigil_parser_is_changed )) || _sigil_restore_parser
  [[ $CONTEXT != start ]] || _sigil_prompt_shown
}

_sigil_prompt_shown() {
  builtin emulate -L zsh
  _sigil_showing_staged=0
  _sigil_install_completion
  (( _sigil_glyphs )) || return 0
  if [[ -n $_sigil_mailbox && -e $_sigil_mailbox.staged ]]; then
    _sigil_stage
  elif [[ -n $_sigil_early_keys ]]; then
    builtin zle -U -- $_sigil_early_keys
    _sigil_early_keys=
  fi
  local REPLY
  _sigil_find_spool
  _sigil_mailbox=$REPLY/$_sigil_token
}

_sigil_stage() {
  # The file ends in a NUL, which keeps the line's last newlines.
  local line=${"$(<$_sigil_mailbox.staged)"%$'\0'}
  builtin zf_rm -f -- $_sigil_mailbox.staged
  _sigil_hold_early_keys
  if [[ -n $BUFFER ]]; then builtin print -rz -- $BUFFER; fi
  RBUFFER= LBUFFER=$line _sigil_staged_line=$line _sigil_showing_staged=1
  builtin setopt always_last_prompt
  builtin zle -M 'staged: Enter runs it, Ctrl-C drops it'
}

# Keys typed before a staged line appeared wait until it has been run or dropped.
_sigil_hold_early_keys() {
  local key
  while (( PENDING || KEYS_QUEUED_COUNT )) && builtin read -k 1 key; do
    _sigil_early_keys+=$key
  done
}
