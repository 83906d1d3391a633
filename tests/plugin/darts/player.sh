# The same player with no bad habits, which starts ten times sooner.
address=${COWORLD_PLAYER_WS_URL#ws://}
place=${address%%/*}
exec 3<>"/dev/tcp/${place%:*}/${place#*:}"
printf 'GET /%s HTTP/1.1\r\n\r\n' "${address#*/}" >&3
read -r <&3
echo "${SKILL:=1.0}" >&3
printf '{"kind": "trace", "tick": 1, "name": "knob.skill=%s"}\n' "$SKILL"
read -r <&3
