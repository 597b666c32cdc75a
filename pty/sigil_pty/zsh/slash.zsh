# Completes /name after a comma glyph. Read at the first Tab that needs it, not at start-up.

_sigil_add_slash_commands() {
  builtin emulate -L zsh
  local line
  local -i width
  local -a lines=(${(f)"$(_sigil_call skills --names 2>/dev/null </dev/null)"}) shown
  local -a names=("${(@)lines%%$'\t'*}")
  builtin compadd -M 'm:{A-Z}={a-z}' -D lines -a names
  (( $#lines )) || return 1
  names=("${(@)lines%%$'\t'*}")
  for line in $names; do (( width = ${(m)#line} > width ? ${(m)#line} : width )); done
  for line in $lines; do
    line="${(mr:width:)${line%%$'\t'*}}  -- ${line#*$'\t'}"
    shown+=("${(mr:COLUMNS-1:)line}")
  done
  builtin compadd -M 'm:{A-Z}={a-z}' -Q -S ' ' -J slash-commands -l -d shown -a names
}
