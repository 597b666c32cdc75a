# Puts our hooks in place, and back again after an rc file or a plugin has replaced them.

typeset -gi _sigil_wrappers _sigil_deepest_wrapper=1 _sigil_depth _sigil_user_watches_keys
# Our zle-line-pre-redraw, while it is unhooked for the two redraws around Enter.
typeset -g _sigil_resting_wrapper
typeset -gA _sigil_handlers=(
  zle-line-init _sigil_line_init
  zle-line-finish _sigil_line_finish
  zle-line-pre-redraw _sigil_pre_redraw
)

_sigil_install_hooks() {
  (( _sigil_wrappers )) || _sigil_idle_plugins
  (( ${precmd_functions[(I)_sigil_precmd]:-0} == 1 && ${preexec_functions[(I)_sigil_preexec]:-0} == 1 &&
     ${chpwd_functions[(I)_sigil_chpwd]:-0} == 1 )) || _sigil_put_hooks_first
  local widget
  for widget in ${(k)_sigil_handlers}; do
    # A plugin that wraps our wrapper at every prompt must not make the chain grow without end.
    [[ $widgets[$widget] == user:_sigil_wrapper_* ]] || (( _sigil_deepest_wrapper >= 4 )) ||
      _sigil_wrap_widget $widget
  done
  _sigil_deepest_wrapper=1 _sigil_resting_wrapper=
}

_sigil_put_hooks_first() {
  typeset -ga precmd_functions preexec_functions chpwd_functions
  precmd_functions=(_sigil_precmd ${precmd_functions:#_sigil_(precmd|idle_plugins)})
  preexec_functions=(_sigil_preexec ${preexec_functions:#_sigil_preexec})
  chpwd_functions=(_sigil_chpwd ${chpwd_functions:#_sigil_chpwd})
}

_sigil_wrap_widget() {
  builtin setopt local_options no_aliases
  local wrapper=_sigil_wrapper_$(( ++_sigil_wrappers ))
  if [[ $1 == zle-line-pre-redraw ]]; then _sigil_note_redraw_hook; fi
  # The leading dot keeps plugins that wrap every widget away from the saved one.
  if (( $+widgets[$1] )); then builtin zle -A $1 .$wrapper; fi
  # Only the outermost of our wrappers runs the handler.
  functions[$wrapper]='
    builtin setopt no_local_options local_loops
    local _sigil_last_widget="${LASTWIDGET-}" _sigil_depth=$(( _sigil_depth + 1 ))
    (( _sigil_depth <= _sigil_deepest_wrapper )) ||
      builtin typeset -gi _sigil_deepest_wrapper=$_sigil_depth
    (( ! ${+widgets[.'$wrapper']} )) || builtin zle .'$wrapper' -- "$@" || (( 1 ))
    (( _sigil_depth > 1 )) || '$_sigil_handlers[$1]' || (( 1 ))'
  builtin zle -N $1 $wrapper
}

# A hook that runs at every key needs ZLE to see every key.
_sigil_note_redraw_hook() {
  local -a hooks=($widgets[zle-line-pre-redraw])
  if [[ $hooks == user:azhw:* ]]; then builtin zstyle -g hooks zle-line-pre-redraw widgets; fi
  _sigil_user_watches_keys=$#hooks
}
