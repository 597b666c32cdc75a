# Passes the line being edited between ZLE and the wrapper's editor. While the editor has it,
# ZLE idles on an empty buffer, so that the prompt, its async updates and job notices stay zsh's.

# The wrapper types this to give the line back; messages.py has the same bytes.
typeset -g _sigil_wake_key=$'\e[6973~'
# And this, with the number of commas and a tilde, when a question is on its way.
typeset -g _sigil_prefill_key=$'\e[6975;'
typeset -gi _sigil_undo_point=-1
typeset -g _sigil_message

_sigil_line_init() {
  (( ! _sigil_parser_is_changed )) || _sigil_restore_parser
  [[ $CONTEXT == start || $CONTEXT == cont ]] || return 0
  # On a busy processor the prompt would otherwise wait behind all that follows here.
  _sigil_pose drawn && { local -a _sigil_reply; _sigil_await_reply }
  # Tab then lists the matches as soon as there are several.
  _sigil_set_options no_list_ambiguous
  _sigil_prompt_shown
}

_sigil_prompt_shown() {
  local traits=
  if [[ -o interactive_comments ]]; then traits+=' comments'; fi
  if [[ -o auto_cd ]]; then traits+=' auto-cd'; fi
  builtin emulate -L zsh
  if (( ${#${:-$'\xc3\xa9'}} == 1 )); then traits+=' utf8'; fi
  if (( ${terminfo[colors]:-0} >= 256 )); then traits+=' 256-colours'; fi
  if (( ! $+terminfo[ed] || ! $+terminfo[cuu1] )); then traits+=' dumb'; fi
  # TMOUT goes by when zsh last read a key.
  if (( _sigil_user_watches_keys || TMOUT )) || [[ -o single_line_zle ]]; then
    traits+=' watches-keys'
  fi
  if (( $#HISTORY_IGNORE || $+functions[zshaddhistory] || $#zshaddhistory_functions )); then
    traits+=' history-rules'
  fi
  builtin zle -N _sigil_take_line
  builtin zle -N _sigil_prefill
  _sigil_install_completion
  _sigil_idle_plugins
  _sigil_note_live_plugins
  _sigil_undo_point=-1 _sigil_message=
  builtin bindkey -- $_sigil_wake_key _sigil_take_line $_sigil_prose_tab_key _sigil_complete_prose \
    ${_sigil_prefill_key}1~ _sigil_prefill ${_sigil_prefill_key}2~ _sigil_prefill \
    ${_sigil_prefill_key}3~ _sigil_prefill
  if [[ $CONTEXT == start ]]; then _sigil_lend_alias + ''; fi
  local -a _sigil_reply news
  local -i plain
  _sigil_check_plain
  _sigil_history_news
  local -a fields=(
    $(( ++_sigil_serial )) prompt $CONTEXT "$BUFFER" $plain "$traits" "$WORDCHARS"
    "${(pj:\0:)news}" "${(kj: :)aliases} ${(kj: :)builtins} ${(kj: :)functions[(I)[^_]*]}"
    "${(kvpj:\0:)widgets[(I)*-(insert|space|char|of-line|word)]}" ''
  )
  {
    builtin print -rn -- "$_sigil_start${(pj:$_sigil_next:)fields}"
    builtin bindkey -M main
    builtin print -rn -- $_sigil_end
  } >&$_sigil_out
  _sigil_await_reply && _sigil_obey
}

# Sets $plain unless ZLE is in a state that the wrapper's editor does not have.
_sigil_check_plain() {
  plain=$(( ! ( KEYS_QUEUED_COUNT || REGION_ACTIVE || MARK || ZLE_RECURSIVE || $#PREDISPLAY ) ))
  [[ $KEYMAP == (main|emacs|viins) && $ZLE_STATE == *insert* ]] || plain=0
}

_sigil_pre_redraw() {
  builtin emulate -L zsh
  [[ $CONTEXT == (start|cont) && $KEYS != $'\e[697'(3~|5\;*) ]] || return 0
  [[ $_sigil_last_widget != (.|)accept-line ]] || return 0
  (( ! PENDING && ! KEYS_QUEUED_COUNT )) || return 0
  local -a _sigil_reply
  local -i plain
  _sigil_check_plain
  _sigil_ask edited "$BUFFER" $CURSOR $#BUFFER $plain "$_sigil_last_widget" "$KEYS" && _sigil_obey
}

_sigil_obey() {
  case $_sigil_reply[1] in
    (stage)
      if [[ -n $BUFFER ]]; then builtin print -rz -- $BUFFER; fi
      ;&
    (show)
      if [[ -n ${${:-x$BUFFER}:#x$_sigil_reply[2]} ]]; then RBUFFER= LBUFFER=$_sigil_reply[2]; fi
      _sigil_decorate
      ;;
    (give)
      builtin zle .split-undo
      _sigil_undo_point=$UNDO_CHANGE_NO
      LBUFFER= RBUFFER= POSTDISPLAY= region_highlight=()
      builtin zle .redisplay
      builtin zle -R
      _sigil_ask given
      ;;
  esac
  return 0
}

# With what follows the line in $_sigil_reply[3], and the colours in $_sigil_reply[4].
_sigil_decorate() {
  if (( ! $#_ZSH_AUTOSUGGEST_BIND_COUNTS )); then
    POSTDISPLAY=$_sigil_reply[3]
  elif [[ $_sigil_reply[3] != "$_sigil_message" ]]; then
    # The plugin would take a hint there for its own suggestion, and let End accept it.
    _sigil_message=$_sigil_reply[3]
    builtin setopt always_last_prompt
    builtin zle -M "${_sigil_message#$'\n'}"
  fi
  if [[ $ZSH_VERSION == 5.<-8>* ]]; then
    region_highlight=(${(f)_sigil_reply[4]})
  else
    region_highlight=(${region_highlight:#*memo=sigil} ${^${(f)_sigil_reply[4]}}' memo=sigil')
  fi
}

_sigil_take_line() {
  builtin emulate -L zsh -o local_loops
  local ahead _sigil_reply=()
  builtin sysread -t 0 -i $_sigil_in ahead
  if [[ -n ${(M)ahead:#${_sigil_start}ahead$_sigil_next*$_sigil_end} ]]; then
    _sigil_reply=("${(@)${(@ps:$_sigil_next:)${ahead%$_sigil_end}}[2,-1]}")
    # Enter is the next key, so our hook would find no work in the two redraws to come.
    (( _sigil_user_watches_keys )) || [[ $widgets[accept-line] != builtin ||
      $widgets[zle-line-pre-redraw] != user:_sigil_wrapper_* ]] || {
      _sigil_resting_wrapper=${widgets[zle-line-pre-redraw]#user:}
      builtin zle -D zle-line-pre-redraw
    }
  else
    _sigil_ask take && (( $#_sigil_reply )) || return 0
  fi
  # Going back to where the line was given away keeps the empty buffer out of the undo list.
  (( _sigil_undo_point < 0 )) || builtin zle .undo $_sigil_undo_point
  _sigil_undo_point=-1
  (( $#_sigil_reply < 5 )) || _sigil_replay_changes "${(@)_sigil_reply[5,-1]}"
  # Assigning BUFFER itself leaves it no spare room, which trips up magic-space.
  RBUFFER= LBUFFER=$_sigil_reply[1] CURSOR=$_sigil_reply[2]
  _sigil_decorate
}

_sigil_replay_changes() {
  local from to text
  for from to text in "$@"; do
    CURSOR=$to
    LBUFFER=$LBUFFER[1,from]$text
    builtin zle .split-undo
  done
}

# As a call, so that the context is gathered and masked just as it will be for the question.
_sigil_prefill() {
  builtin emulate -L zsh
  local -a workflows=(ask propose do)
  _sigil_call prefill $workflows[$KEYS[-2]] </dev/null &>/dev/null
  return 0
}
