# Records to and from the wrapper; framing.py is the other half.
#
# Where Ctrl-C may strike, no pattern of [[ or case holds a variable: if the signal comes while it
# is being expanded, zsh 5.9 keeps the unexpanded pattern for good.
#
# zsh maps fresh memory for each function call, which makes calls the main cost between Enter and
# the next prompt. So callers there test first whether there is anything to do.

typeset -g _sigil_start=$'\x1d'$_sigil_token _sigil_next=$'\x1f'$_sigil_token
typeset -g _sigil_end=$'\x1e'$_sigil_token
typeset -gi _sigil_out _sigil_in _sigil_serial

_sigil_connect() {
  builtin sysopen -w -o cloexec -u _sigil_out $_sigil_runtime/messages &&
    builtin sysopen -r -o cloexec -u _sigil_in $_sigil_runtime/replies
}

# _sigil_send FD FIELD...
_sigil_send() {
  builtin syswrite -o $1 -- "$_sigil_start${(pj:$_sigil_next:)@[2,-1]}$_sigil_end"
}

# _sigil_receive FD: fills the caller's $_sigil_reply, and keeps the rest in its $_sigil_unread.
_sigil_receive() {
  builtin setopt local_options no_multibyte
  local chunk records=("${(@ps:$_sigil_end:)_sigil_unread}")
  while (( $#records < 2 )); do
    # All that is unread is split again for each record, so reads are small until one is long.
    builtin sysread -s $(( 2048 + $#_sigil_unread )) -i $1 chunk || return
    _sigil_unread+=$chunk
    records=("${(@ps:$_sigil_end:)_sigil_unread}")
  done
  _sigil_unread=${(pj:$_sigil_end:)records[2,-1]}
  # Before the start mark is whatever an interrupted read left behind.
  records=("${(@ps:$_sigil_start:)records[1]}")
  _sigil_reply=("${(@ps:$_sigil_next:)records[-1]}")
}

# _sigil_tell KIND FIELD...
_sigil_tell() {
  _sigil_send $_sigil_out 0 "$@"
}

# _sigil_ask KIND FIELD...: while zsh waits here, the wrapper has seen all that it printed.
_sigil_ask() {
  _sigil_pose "$@" && _sigil_await_reply
}

# The first half of that. Work that prints nothing can go between the two, and costs no time.
_sigil_pose() {
  builtin syswrite -o "$_sigil_out" -- \
    "$_sigil_start$(( ++_sigil_serial ))$_sigil_next${(pj:$_sigil_next:)@}$_sigil_end"
}

_sigil_await_reply() {
  builtin emulate -L zsh
  local _sigil_unread
  builtin sysread -s 2048 -i $_sigil_in _sigil_unread || return
  # Most replies are empty.
  case ${_sigil_unread:#$_sigil_start$_sigil_serial$_sigil_end} in
    ('') _sigil_reply=(); return 0 ;;
  esac
  # Ctrl-C can leave the reply to an earlier question in the pipe. It can also change $? in the
  # middle of an `if`, which would then wait for ever; `case` does not look at that.
  while _sigil_receive $_sigil_in; do
    case ${_sigil_reply[1]/#%$_sigil_serial/ours} in
      (ours) _sigil_reply[1]=(); return 0 ;;
    esac
  done
  return 1
}
