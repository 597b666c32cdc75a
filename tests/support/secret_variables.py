"""Lines that show the value of a variable which the shell has not had before."""

NEW_SECRET = "plum-Orchard-71"
UNUSUAL_OPTIONS = "setopt nounset ksh_arrays sh_word_split rc_expand_param; IFS=:"
# The line itself never holds the value, so only the variable can give it away.
LINES_WITH_A_NEW_SECRET = [
    line.replace("VALUE", "${:-plum}-Orchard-71")
    for line in (
        "NEW_TOKEN=VALUE; + echo $NEW_TOKEN",
        "typeset -rH é2_apiKey=VALUE è2_apiKey=other-Value-1; + echo $é2_apiKey",
        "é_TOKEN=VALUE; sigil run -- echo $é_TOKEN",
        "() { local db_password=VALUE; echo $db_password | , 'look' }",
        "() { local db_password=VALUE; + echo $db_password }",
        "NEW_TOKEN=VALUE; + echo $NEW_TOKEN; unset NEW_TOKEN",
    )
]
