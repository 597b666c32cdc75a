# Makes zsh read a glyph line as the wrapper says, while the line itself stays as typed, so that
# history and the user's hooks see it. For the length of one parse the glyph is an alias, which
# may end in a comment sign to hide the rest of the line from the parser.

typeset -gA _sigil_shadowed_aliases
typeset -ga _sigil_lent_aliases _sigil_options_to_restore
typeset -g _sigil_text _sigil_histchars
typeset -gi _sigil_parser_is_changed

_sigil_line_finish() {
  local -a _sigil_reply _sigil_options_to_set
  [[ $CONTEXT == start || $CONTEXT == cont ]] && _sigil_line_accepted "${options[bang_hist]}" || {
    _sigil_restore_parser
    return
  }
  [[ -z $_sigil_resting_wrapper ]] || (( ${+widgets[zle-line-pre-redraw]} )) ||
    builtin zle -N zle-line-pre-redraw "$_sigil_resting_wrapper"
  (( ! _sigil_parser_is_changed )) || _sigil_restore_parser
  (( ! ${+functions[zshaddhistory]} && ! ${+zshaddhistory_functions} )) || _sigil_watch_history_hooks
  _sigil_await_reply && (( ${#_sigil_reply[@]} )) || return 0
  _sigil_follow_reading
  _sigil_set_options "${_sigil_options_to_set[@]}"
}

# _sigil_line_accepted BANG_HIST
_sigil_line_accepted() {
  builtin emulate -L zsh
  local typed=$BUFFER expanded=$BUFFER
  [[ $1 == off || $CONTEXT == cont || -z ${(M)histchars[1,2]:#*$BUFFER[1]*} ]] || _sigil_expand_history
  [[ -z $POSTDISPLAY ]] || { POSTDISPLAY=; builtin zle -R }
  _sigil_history_refused=0
  _sigil_pose accepted $CONTEXT "$PREBUFFER" "$typed" "$expanded"
}

_sigil_follow_reading() {
  builtin emulate -L zsh
  _sigil_parser_is_changed=1
  BUFFER=$_sigil_reply[1] _sigil_text=$_sigil_reply[2] _sigil_options_to_set=(${(s: :)_sigil_reply[3]})
  # zsh looked at BANG_HIST before the line was typed, so it is the character that has to go.
  if (( $_sigil_options_to_set[(I)no_bang_hist] )); then
    _sigil_histchars=$histchars
    histchars=$'\1'$histchars[2,3]
  fi
  local name value
  for name value in "${(@)_sigil_reply[4,-1]}"; do
    _sigil_lend_alias $name "${value/%\#/$histchars[3]}"
  done
}

_sigil_lend_alias() {
  _sigil_parser_is_changed=1
  if (( $+aliases[$1] )); then _sigil_shadowed_aliases[$1]=$aliases[$1]; fi
  _sigil_lent_aliases+=($1)
  aliases[$1]=$2
}

# Sets $expanded. The widget gives up on an open quote, which recalled prose may well have.
_sigil_expand_history() {
  local closer
  for closer in '' " '" ' "' ' `'; do
    BUFFER=$typed$closer
    if builtin zle .expand-history; then
      expanded=${BUFFER%$closer}
      break
    fi
  done
  BUFFER=$typed
}

# This function, the next and their callers run under the user's options, less LOCAL_OPTIONS,
# since the change must outlast them.
_sigil_set_options() {
  builtin unsetopt warn_nested_var
  local option
  _sigil_parser_is_changed=1
  for option in "$@"; do
    if [[ ! -o "$option" ]]; then
      _sigil_options_to_restore+=("$option")
      builtin setopt "$option"
    fi
  done
}

_sigil_restore_parser() {
  builtin unsetopt warn_nested_var "${_sigil_options_to_restore[@]}"
  _sigil_options_to_restore=()
  (( ! ${#_sigil_history_hooks[@]} )) || _sigil_release_history_hooks
  [[ -z $_sigil_histchars ]] || histchars=$_sigil_histchars _sigil_histchars=
  (( ! ${#_sigil_lent_aliases[@]} )) || builtin unalias -- "${_sigil_lent_aliases[@]}" || (( 1 ))
  _sigil_lent_aliases=()
  (( ! ${#_sigil_shadowed_aliases[@]} )) || _sigil_restore_aliases
  _sigil_parser_is_changed=0
}

_sigil_restore_aliases() {
  builtin emulate -L zsh
  local name
  for name in ${(k)_sigil_shadowed_aliases}; do
    aliases[$name]=$_sigil_shadowed_aliases[$name]
  done
  _sigil_shadowed_aliases=()
}
