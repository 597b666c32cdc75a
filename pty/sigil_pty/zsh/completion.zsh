# Completion for what zsh's own system cannot know: prose, and the sigil command.

# The wrapper types this in place of Tab in prose; messages.py has the same bytes.
typeset -g _sigil_prose_tab_key=$'\e[6974~'

# Apostrophes and operators in prose would mislead zsh, so it is shown the last word alone.
_sigil_complete_prose() {
  builtin emulate -L zsh
  local word=${LBUFFER##*[[:space:]\'\"\`\(]} after=$RBUFFER
  local before=$LBUFFER[1,$#LBUFFER-$#word]
  builtin setopt extended_glob
  local _sigil_follows_glyph=${(M)before:#(|*[[:space:]|]),(#c1,3)[[:space:]]##(|[\'\"])}
  # zsh loads its default completion at the first Tab only if no other has been loaded by then.
  (( $+_comps )) || builtin zmodload zsh/compctl
  builtin zle -C _sigil_file_names .complete-word _sigil_file_names
  BUFFER=": $word" CURSOR=$#BUFFER
  {
    builtin zle _sigil_file_names
  } always {
    before+=${BUFFER#: }
    BUFFER=$before$after CURSOR=$#before
  }
}

_sigil_file_names() {
  builtin emulate -L zsh
  [[ -z $_sigil_follows_glyph ]] || _sigil_slash_commands
  builtin compset -P '*/'
  local folder=${${IPREFIX/#\~\//$HOME/}:-./}
  local -a names=($folder$PREFIX*(N:t))
  builtin compadd -Q -f -W $folder -a names
}

_sigil_slash_commands() {
  builtin emulate -L zsh -o no_aliases
  [[ $PREFIX == /* && $PREFIX != /*/* ]] || return 1
  (( $+functions[_sigil_add_slash_commands] )) || builtin source $_sigil_home/slash.zsh
  _sigil_add_slash_commands
}

# For a glyph line that zsh's own system gets to complete, as in plain zsh.
_sigil_glyph_words() {
  local -i found
  if (( CURRENT == 2 )) && _sigil_slash_commands; then found=1; fi
  _default || (( found ))
}

_sigil() {
  (( $+functions[_shtab_sigil] )) || builtin eval "$(_sigil_call completion)"
  _shtab_sigil "$@"
}

_sigil_install_completion() {
  builtin zle -N _sigil_complete_prose
  if (( $+_comps && ! $+_comps[sigil] )); then _comps[sigil]=_sigil; fi
  local glyph=,
  if (( $+_comps )) && (( ${+functions[$glyph]} && ! ${+_comps[$glyph]} )); then
    _comps+=(, _sigil_glyph_words ,, _sigil_glyph_words ,,, _sigil_glyph_words)
  fi
}
