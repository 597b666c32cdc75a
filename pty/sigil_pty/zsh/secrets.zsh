# Finds the shell's secret-looking variables, exported or not, so that Sigil can mask their values.
# The stems are those of secret_names.py, which then judges each name and value.

# By caller, since each has other local variables.
typeset -gA _sigil_all_names _sigil_secret_names

# Fills the caller's $_sigil_secrets with _SIGIL_SECRET_NAME=VALUE.
_sigil_list_secrets() {
  local _sigil_name=${(kj: :)parameters} _sigil_caller=$WIDGET$funcstack[2]
  # Matching every name costs ten times as much as seeing that none is new.
  if [[ -n ${_sigil_name:#$_sigil_all_names[$_sigil_caller]} ]]; then
    # Ctrl-C may strike in between, so the names count as seen only once they are matched.
    _sigil_all_names[$_sigil_caller]=
    _sigil_secret_names[$_sigil_caller]=${(j: :)${(M)${${(s: :)_sigil_name}:#(_sigil_*|_SIGIL_*|PWD|OLDPWD|KEYTIMEOUT|KEYBOARD_HACK|keymaps)}:#*(PASS|PWD|SECRET|TOKEN|KEY|CREDENTIAL|AUTH|[Pp]ass|[Pp]wd|[Ss]ecret|[Tt]oken|[Kk]ey|[Cc]redential|[Aa]uth)*}}
    _sigil_all_names[$_sigil_caller]=$_sigil_name
  fi
  for _sigil_name in ${(s: :)_sigil_secret_names[$_sigil_caller]}; do
    if [[ $parameters[$_sigil_name] == scalar* ]]; then
      _sigil_secrets+=("_SIGIL_SECRET_$_sigil_name=${(P)_sigil_name}")
    fi
  done
}

# Runs a `sigil` process of its own, which takes them out of its environment at once.
_sigil_lending_secrets() {
  { builtin emulate -L zsh -o no_xtrace } 2>/dev/null
  local _sigil_secret _sigil_secrets=() _sigil_lent=0
  _sigil_list_secrets
  # zsh exports only ASCII names. The number keeps apart those that differ in nothing else.
  for _sigil_secret in $_sigil_secrets; do
    local -x "${${_sigil_secret%%=*}//[^[:ascii:]]/_}_$(( ++_sigil_lent ))=${_sigil_secret#*=}"
  done
  builtin command $_sigil_python -P -m sigil_sh "$@"
}
